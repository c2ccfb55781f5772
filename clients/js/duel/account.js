// A guest can take a name, become an account and keep their friends, or sign in to one.

import { attempt, field, find } from "./page.js";
import { signInAsGuest } from "./pilot.js";

/** @param {import("/sdk/muster.js").Client} client */
export function wireAccount(client) {
  const show = async () => {
    field("#name").value = client.player?.name ?? "";
    const login = (await client.account.get()).logins.find(({ method }) => method === "password");
    find("#account").textContent = login ? `Signed in as ${login.subject}.` : "You are a guest. An account keeps your friends on any device.";
    find("#sign-in").hidden = Boolean(login);
    find("#sign-out").hidden = !login;
  };
  client.on("connected", attempt(show));

  find("#rename").onsubmit = attempt(async () => {
    await client.account.rename(field("#name").value);
    // Others see the new name from the next connection.
    if (client.session) await client.connect(client.session);
  });
  find("#sign-in").onsubmit = (event) => attempt(async () => {
    const [username, password] = [field("#username").value, field("#password").value];
    if (event.submitter?.id === "register") await client.account.link({ method: "password", username, password }).then(show);
    else await client.account.login(username, password);
    field("#password").value = "";
  })(event);
  find("#sign-out").onclick = attempt(() => client.account.logout().finally(() => signInAsGuest(client)));
}
