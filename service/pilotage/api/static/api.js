// Requests to the service, with the token if it needs one.

import { $, toast } from "./page.js";

const TIMEOUT_MS = 4000;

function takeTokenFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given === null) return;
  keepToken(given);
  history.replaceState(null, "", location.pathname + location.search);
}

function keepToken(text) {
  // Anything else could go in neither a header nor a subprotocol, and is no token.
  sessionStorage.setItem("token", /^[\w.~+-]+$/.test(text.trim()) ? text.trim() : "");
}

takeTokenFromAddress();
addEventListener("hashchange", takeTokenFromAddress);
$("sign-in").addEventListener("submit", () => {
  keepToken($("token").value);
  $("token").value = "";
});

export const robotPath = (name) => `robots/${encodeURIComponent(name)}`;

/** Rejects with an error whose message is fit to show. */
export async function request(method, path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`v1/${path}`, {
    method,
    body: JSON.stringify(body),
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    cache: "no-store",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => Promise.reject(new Error("the service did not answer")));
  if (response.status === 401) $("sign-in").showModal();
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Error(answer?.detail ?? `the service answered ${response.status}`);
  return answer;
}

/** A request that someone made by hand, and so must hear about if it fails. */
export function order(failure, method, path, body) {
  return request(method, path, body).catch((error) => toast(`${failure}: ${error.message}.`));
}

export function openSocket(path, query) {
  const url = new URL(`v1/${path}?${new URLSearchParams(query)}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const token = sessionStorage.getItem("token");
  return new WebSocket(url, token ? ["pilotage", `bearer.${token}`] : []);
}
