// Signs in, and hands each state from the gateway to the parts of the page.

import * as activity from "./activity.js";
import * as agents from "./agents.js";
import { explain, session, signIn, signOut } from "./api.js";
import { $, say } from "./dom.js";
import { follow } from "./link.js";
import * as picture from "./picture.js";
import * as requests from "./requests.js";
import * as status from "./status.js";

const form = $("sign-in");
const main = document.querySelector("main");
const local = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
let unfollow = () => {};

function onState(state) {
  const regained = document.body.dataset.link !== "up";
  document.body.dataset.link = "up";
  status.show(state.status);
  requests.show(state.requests.requests, state.status);
  picture.showRobot(state.robot);
  activity.notice(state.status.audit.seq, regained);
  const waiting = state.requests.requests.length;
  document.title = `${waiting ? `(${waiting}) ` : ""}${$("state-title").textContent} · Hardware Guard`;
}

function onLost() {
  document.body.dataset.link = "lost";
  document.title = "Connection lost · Hardware Guard";
  status.showLost();
  requests.disarm();
}

function showSignIn(why) {
  document.body.dataset.link = "signed-out";
  document.title = "Hardware Guard";
  status.showSignedOut();
  [form.hidden, main.hidden] = [false, true];
  say($("sign-in-note"), why || (local ? "" : "From this device, Stop works only once you have signed in."), "soft");
}

async function attempt(body) {
  try {
    await signIn(body);
  } catch (error) {
    say($("sign-in-note"), explain(error), "bad");
  }
}

session.addEventListener("in", ({ detail: name }) => {
  [form.hidden, main.hidden] = [true, false];
  say($("signed-in-as"), `Signed in as ${name}`);
  picture.forget();
  agents.start();
  unfollow = follow(onState, onLost);
});
session.addEventListener("out", ({ detail: why }) => {
  unfollow();
  requests.disarm();
  showSignIn(why);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const body = Object.fromEntries(new FormData(form));
  form.elements.password.value = "";
  attempt(body);
});
$("sign-out").addEventListener("click", () => signOut(""));

showSignIn();
if (location.hash.length > 1) {
  const code = location.hash.slice(1);
  history.replaceState(null, "", "/");
  attempt({ code });
}
