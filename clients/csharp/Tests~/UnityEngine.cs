// What the Unity sample needs of its engine, so that it can be compiled and run here.
using System.Collections.Generic;

namespace UnityEngine
{
    public class MonoBehaviour { }

    public static class Application
    {
        public static bool runInBackground;
    }

    public static class Debug
    {
        public static readonly List<object> Logged = new List<object>();
        public static void Log(object line) => Logged.Add(line);
    }
}
