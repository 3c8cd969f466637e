import type { Running } from "./binary.ts"

/** Waits until a `demo` command is ready, and signs its people in. Gives the headers with which each one calls. */
export async function enterDemo(demo: Running) {
  const [, url = "", password] = await demo.printed(/dashboard is at (\S+)[^]*the password (\S+)\s/)
  const signIn = async (name: string) => {
    const { headers } = await fetch(`${url}/api/v1/session`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ name, password }),
    })
    return { cookie: headers.get("set-cookie")?.split(";")[0] ?? "" }
  }
  return { url, owner: await signIn("owner"), bookkeeper: await signIn("bookkeeper"), client: await signIn("client") }
}
