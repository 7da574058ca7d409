// Calls to the gateway. The token is in this variable and nowhere else.

let token = null;
export const signedIn = () => token !== null;
export const session = new EventTarget();

export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.code = problem.code;
  }
}

export async function send(path, { body, signal = AbortSignal.timeout(15000), priority } = {}) {
  const used = token;
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: used ? { Authorization: `Bearer ${used}` } : {},
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal,
    priority,
  });
  if (response.ok) return response;
  if (response.status === 401 && used && used === token) {
    signOut("Your sign-in has ended: the gateway restarted, or you were removed.");
  }
  throw new Refusal(await response.json());
}

export const call = async (path, options) => (await send(path, options)).json();

export const explain = (error) => (error instanceof Refusal ? error.message : "The gateway did not answer.");

export async function signIn(body) {
  const answer = await call("/v1/operator/login", { body });
  token = answer.token;
  session.dispatchEvent(new CustomEvent("in", { detail: answer.name }));
}

export function signOut(why) {
  token = null;
  session.dispatchEvent(new CustomEvent("out", { detail: why }));
}
