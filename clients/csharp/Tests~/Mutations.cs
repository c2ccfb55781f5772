// Fuzzes the SDK's JSON. The same seed gives the same texts under one runtime.
// FUZZ_SECONDS and FUZZ_SEED in the environment make a longer run, or another.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
#if NET
using System.Text.Json;
#endif
using Muster;

static partial class Checks
{
    static readonly string[] wellFormed =
    {
        @"{""lobby"":{""id"":""L"",""term"":1,""joinable"":true,""data"":{""skill"":-12.5e-3,""x"":null},""members"":[{""id"":""a""},{}],""heirs"":[]}}",
        @"[""\""\\\/\b\f\n\r\t\u0000\u003c\ud83d\ude00é😀"",""\\u0041"",""#$^.*(?<a>"",false]",
        "[0,-0,0.1,1E+2,9223372036854775807,-9223372036854775808,9223372036854775808,1.7976931348623157e308,5e-324]",
    };

    // Each of these once ended in another exception, or overflowed the stack.
    static readonly string[] malformed = { "{", "[1", "\"a", "\"\\", "{1:2}", "{null}", "\"\\q\"", "\"\\u12\"", new string('[', 1000000) };

    static readonly string[] pieces = "{ } [ ] \" \\ , : \\u d800 0 9 - + . e null true \"\": {} [] e999 \0 \u2028".Split(' ');

    static void MutatedJson()
    {
        foreach (string text in wellFormed) Check(ReadsRightOrRefuses(text));
        foreach (string text in malformed) Check(!ReadsRightOrRefuses(text));
        var cycle = new Data();
        cycle["itself"] = cycle;
        Check(Throws<ArgumentException>(() => cycle.ToString()));

        int.TryParse(Environment.GetEnvironmentVariable("FUZZ_SECONDS"), out int seconds);
        int.TryParse(Environment.GetEnvironmentVariable("FUZZ_SEED"), out int seed);
        var random = new Random(seed);
        var corpus = wellFormed.ToList();
        long tried = 0, read = 0;
        for (var running = Stopwatch.StartNew(); tried < 5000 || running.Elapsed.TotalSeconds < seconds; tried++)
        {
            string text = Mutate(corpus[random.Next(corpus.Count)], random);
            try { if (!ReadsRightOrRefuses(text)) continue; }
            catch (Exception failure) { throw new Exception("with the text " + Json.Write(text), failure); }
            read++;
            if (corpus.Count > 200) corpus.RemoveRange(wellFormed.Length, corpus.Count - wellFormed.Length);
            if (text.Length < 1000) corpus.Add(text);
        }
        Console.WriteLine(read + " of " + tried + " texts were read");
        Check(read > tried / 20);
    }

    static string Mutate(string text, Random random)
    {
        do
        {
            int at = random.Next(text.Length + 1), length = random.Next(Math.Min(text.Length - at, 12) + 1);
            switch (random.Next(4))
            {
                case 0: text = text.Remove(at, length); break;
                case 1: text = text.Insert(at, pieces[random.Next(pieces.Length)]); break;
                case 2: text = text.Insert(at, ((char)random.Next(random.Next(2) == 0 ? 0x80 : 0xd800)).ToString()); break;
                default: text = text.Insert(random.Next(text.Length + 1), text.Substring(at, length)); break;
            }
        } while (random.Next(2) == 0);
        return text;
    }

    static bool Throws<T>(Action attempt) where T : Exception
    {
        try { attempt(); }
        catch (T) { return true; }
        return false;
    }

    // Gives false for a refusal. What is read must survive being written and read again.
    static bool ReadsRightOrRefuses(string text)
    {
        object value = null;
        bool read = !Throws<FormatException>(() => value = Json.Read(text));
#if NET
        if (!text.Any(char.IsWhiteSpace) && ReadByDotNet(text, out object wanted)) Check(read && Same(value, wanted));
#endif
        if (read) Check(Same(value, Json.Read(Json.Write(value))));
        return read;
    }

    static bool Same(object a, object b)
    {
        if (a is Data left && b is Data right) return left.Count == right.Count && left.All(entry => right.TryGetValue(entry.Key, out object other) && Same(entry.Value, other));
        if (a is List<object> these && b is List<object> those) return these.Count == those.Count && these.Zip(those, Same).All(same => same);
        // A whole double is written without a point.
        return a is double number && b is long whole ? number == whole : Equals(a, b);
    }

#if NET
    // .NET's own reader is the second opinion. It has no string for half a surrogate pair.
    static bool ReadByDotNet(string text, out object value)
    {
        value = null;
        try
        {
            using (var document = JsonDocument.Parse(text)) value = Plain(document.RootElement);
            return true;
        }
        catch (Exception refusal) when (refusal is JsonException || refusal is ArgumentException || refusal is InvalidOperationException) { return false; }
    }

    static object Plain(JsonElement element)
    {
        switch (element.ValueKind)
        {
            case JsonValueKind.Object:
                var data = new Data();
                foreach (var property in element.EnumerateObject()) data[property.Name] = Plain(property.Value);
                return data;
            case JsonValueKind.Array: return element.EnumerateArray().Select(Plain).ToList();
            case JsonValueKind.String: return element.GetString();
            case JsonValueKind.Number:
                if (element.TryGetInt64(out long whole)) return whole;
                return Math.Max(double.MinValue, Math.Min(element.GetDouble(), double.MaxValue));
            case JsonValueKind.Null: return null;
            default: return element.GetBoolean();
        }
    }
#endif
}
