import { Client } from "muster-sdk";

const [ada, bo] = [0, 1].map(() => new Client({ url: location.hash.slice(1), game: "new-game" }));
await ada.signInAsGuest("Ada");
await bo.signInAsGuest("Bo");
const hosted = await ada.create({ capacity: 2 });
hosted.on("message", ({ data }) => document.body.append(`Ada heard: ${new TextDecoder().decode(data)}`));
const joined = await bo.join({ code: hosted.code });
joined.broadcast("hello");
