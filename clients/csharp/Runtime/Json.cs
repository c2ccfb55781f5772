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
    /// Unity's class library has no JSON for dictionaries. This reads only what the C
    /// library writes, which is valid and compact.
    /// </summary>
    internal sealed class Json
    {
        readonly string text;
        int at;

        Json(string text) { this.text = text; }

        public static object Read(string text) => text == "" ? null : new Json(text).Value();

        object Value()
        {
            int start = at;
            switch (text[at++])
            {
                case '{':
                    var data = new Data();
                    while (More('}'))
                    {
                        var key = (string)Value();
                        at++;
                        data[key] = Value();
                    }
                    return data;
                case '[':
                    var list = new List<object>();
                    while (More(']')) list.Add(Value());
                    return list;
                case '"':
                    while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
                    // JSON's escapes are among a regular expression's.
                    return Regex.Unescape(text.Substring(start + 1, at++ - start - 1));
            }
            while (at < text.Length && ",]}".IndexOf(text[at]) < 0) at++;
            string word = text.Substring(start, at - start);
            if (word == "null") return null;
            if (word == "true" || word == "false") return word == "true";
            if (long.TryParse(word, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out long whole)) return whole;
            return double.TryParse(word, NumberStyles.Float, CultureInfo.InvariantCulture, out double number) ? number : double.NaN;
        }

        bool More(char end)
        {
            char next = text[at];
            if (next == ',' || next == end) at++;
            return next != end;
        }

        public static string Write(object value)
        {
            if (value == null) return "null";
            if (value is string words) return Quote(words);
            if (value is bool flag) return flag ? "true" : "false";
            if (value is Enum name) return Quote(name.ToString().ToLowerInvariant());
            if (value is double number) return number.ToString("R", CultureInfo.InvariantCulture);
            if (value is IDictionary map) return "{" + string.Join(",", map.Keys.Cast<object>().Select(key => Quote(key.ToString()) + ":" + Write(map[key]))) + "}";
            if (value is IEnumerable items) return "[" + string.Join(",", items.Cast<object>().Select(Write)) + "]";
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
