// Player SERVER CODE NAME ROUTE plays the game that crossplay_test.go describes.
using System;
using System.Text;
using System.Threading;
using Muster;

static class Crossplay
{
    static void Main(string[] args)
    {
        string name = args[2], world = "";
        bool hosting = false;
        var client = new Client(new Config
        {
            Server = args[0], Game = "crossplay",
            Links = new LinkOptions { Route = (Route)Enum.Parse(typeof(Route), args[3], true) },
            Migration = new Migration
            {
                Save = () => Encoding.UTF8.GetBytes(world),
                Load = saved => world = Encoding.UTF8.GetString(saved),
                Report = () => Encoding.UTF8.GetBytes(name),
                Pause = () => hosting = false,
                Resume = reports =>
                {
                    hosting = reports != null;
                    if (hosting) world += name + ";";
                },
            },
        });
        client.MessageReceived += message =>
        {
            Lobby lobby = client.Lobby;
            lobby.ChatAsync(Encoding.UTF8.GetString(message.Data) + " via " + lobby.LinkTo(message.From)?.Route.ToString().ToLowerInvariant());
            if (!lobby.IsOwner && lobby.LinkTo(Lobby.Host) != null) lobby.Send(Lobby.Host, Encoding.UTF8.GetBytes(name));
        };
        client.SignInGuestAsync(name);
        client.JoinByCodeAsync(args[1]);
        for (int frame = 0; ; frame++, Thread.Sleep(25))
        {
            client.Poll();
            if (hosting && frame % 10 == 0) client.Lobby.Send(Lobby.Everyone, Encoding.UTF8.GetBytes(world));
        }
    }
}
