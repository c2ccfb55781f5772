using System.Text;
using Muster;
using UnityEngine;

/// <summary>Put this on any object. It joins any lobby, or makes one, and greets its host.</summary>
public sealed class Hello : MonoBehaviour
{
    public string Server = "http://127.0.0.1:7780";
    Client client;

    async void Start()
    {
        // A host that stops polling is replaced, so keep running without focus.
        Application.runInBackground = true;
        client = new Client(new Config { Server = Server, Game = "example" });
        client.MessageReceived += message => Debug.Log(Encoding.UTF8.GetString(message.Data));
        await client.SignInGuestAsync("Ada");
        Lobby lobby = await client.QuickJoinAsync(create: new LobbyOptions { Capacity = 4 });
        lobby.Send(Lobby.Host, Encoding.UTF8.GetBytes("hello"));
    }

    void Update() => client?.Poll();

    void OnDestroy() => client?.Dispose();
}
