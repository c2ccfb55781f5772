// Joins any lobby, or makes one, and greets its host. A host hears its own greeting.
using System;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Muster;

static class Program
{
    static async Task Play(Client client)
    {
        var greeted = new TaskCompletionSource<string>();
        client.MessageReceived += message => greeted.TrySetResult(Encoding.UTF8.GetString(message.Data));
        await client.SignInGuestAsync("Ada");
        Lobby lobby = await client.QuickJoinAsync(create: new LobbyOptions { Capacity = 4 });
        lobby.Send(Lobby.Host, Encoding.UTF8.GetBytes("hello"));
        if (lobby.IsOwner) Console.WriteLine("got " + await greeted.Task);
        await lobby.LeaveAsync();
    }

    static void Main(string[] args)
    {
        using (var client = new Client(new Config { Server = args[0], Game = "example" }))
        {
            Task game = Play(client);
            for (; !game.IsCompleted; Thread.Sleep(16)) client.Poll();
            game.GetAwaiter().GetResult();
        }
    }
}
