using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;

namespace Muster
{
    /// <summary>
    /// Keys and values: a lobby's or a member's data, or the fields of a request or a
    /// reply. Numbers arrive as long or double. In an update, null deletes a key.
    /// </summary>
    public sealed class Data : Dictionary<string, object>
    {
        public string GetString(string key) => Get(key) as string ?? "";
        public double GetNumber(string key) => Get(key) is long whole ? whole : Get(key) as double? ?? 0;
        public bool GetBool(string key) => Get(key) as bool? ?? false;
        public Data GetData(string key) => Get(key) as Data ?? new Data();
        public IEnumerable<T> GetList<T>(string key) => (Get(key) as List<object> ?? new List<object>()).OfType<T>();

        /// <summary>The data as JSON.</summary>
        public override string ToString() => Json.Write(this);

        object Get(string key) => TryGetValue(key, out object value) ? value : null;

        internal DateTimeOffset GetTime(string key) =>
            DateTimeOffset.TryParse(GetString(key), CultureInfo.InvariantCulture, DateTimeStyles.None, out DateTimeOffset time) ? time : default(DateTimeOffset);

        internal Data WithoutNulls()
        {
            foreach (string key in Keys.Where(key => this[key] == null).ToList()) Remove(key);
            return this;
        }
    }

    /// <summary>
    /// Unity's class library has no JSON for dictionaries. This reads what the C library
    /// writes, which is valid and compact. Other text may give a FormatException.
    /// </summary>
    internal sealed class Json
    {
        // A stack that overflows ends the whole game, and cannot be caught.
        const int MaxDepth = 64;

        readonly string text;
        int at;

        Json(string text) { this.text = text; }

        public static object Read(string text)
        {
            var json = new Json(text);
            object value = text == "" ? null : json.Value(0);
            return json.at == text.Length ? value : throw json.Broken();
        }

        FormatException Broken() => new FormatException("the JSON is broken or too deep at character " + at);

        char Next => at < text.Length ? text[at] : throw Broken();

        bool Take(char wanted)
        {
            if (Next != wanted) return false;
            at++;
            return true;
        }

        object Value(int depth)
        {
            if (depth > MaxDepth) throw Broken();
            if (Take('{'))
            {
                var data = new Data();
                while (More('}'))
                {
                    string key = Quoted();
                    data[key] = Take(':') ? Value(depth + 1) : throw Broken();
                }
                return data;
            }
            if (Take('['))
            {
                var list = new List<object>();
                while (More(']')) list.Add(Value(depth + 1));
                return list;
            }
            return Next == '"' ? Quoted() : Word();
        }

        bool More(char end) => Take(',') || !Take(end);

        string Quoted()
        {
            int start = Take('"') ? at : throw Broken();
            while (!Take('"')) at += Next == '\\' ? 2 : 1;
            // JSON's escapes are among a regular expression's.
            try { return Regex.Unescape(text.Substring(start, at - start - 1)); }
            catch (ArgumentException) { throw Broken(); }
        }

        object Word()
        {
            int start = at;
            while (at < text.Length && ",]}".IndexOf(text[at]) < 0) at++;
            string word = text.Substring(start, at - start);
            if (word == "null") return null;
            if (word == "true" || word == "false") return word == "true";
            if (long.TryParse(word, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out long whole)) return whole;
            // Beyond the range of a double, Mono throws and .NET gives an infinity, which JSON cannot carry back.
            double number;
            try { number = double.Parse(word, NumberStyles.Float, CultureInfo.InvariantCulture); }
            catch (OverflowException) { number = word[0] == '-' ? double.MinValue : double.MaxValue; }
            return double.IsNaN(number) ? throw Broken() : Math.Max(double.MinValue, Math.Min(number, double.MaxValue));
        }

        public static string Write(object value, int depth = 0)
        {
            if (depth > MaxDepth) throw new ArgumentException("the data holds itself, or is nested more than " + MaxDepth + " deep");
            if (value == null) return "null";
            if (value is string words) return Quote(words);
            if (value is bool flag) return flag ? "true" : "false";
            if (value is Enum name) return Quote(name.ToString().ToLowerInvariant());
            if (value is double number) return number.ToString("R", CultureInfo.InvariantCulture);
            if (value is IDictionary map) return "{" + string.Join(",", map.Keys.Cast<object>().Select(key => Quote(key.ToString()) + ":" + Write(map[key], depth + 1))) + "}";
            if (value is IEnumerable items) return "[" + string.Join(",", items.Cast<object>().Select(item => Write(item, depth + 1))) + "]";
            TypeCode type = Convert.GetTypeCode(value);
            if (type >= TypeCode.SByte && type <= TypeCode.Decimal) return Convert.ToString(value, CultureInfo.InvariantCulture);
            throw new ArgumentException("a value must be a string, a number, a bool or a list, not " + value.GetType().Name);
        }

        static string Quote(string words)
        {
            var quoted = new StringBuilder("\"");
            foreach (char c in words)
            {
                if (c < ' ' || c == '"' || c == '\\') quoted.Append("\\u").Append(((int)c).ToString("x4"));
                else quoted.Append(c);
            }
            return quoted.Append('"').ToString();
        }
    }
}
