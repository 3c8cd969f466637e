import { chromium } from "playwright-core"
import { chromiumPath } from "../../test/support/chromium.ts"

/**
 * Loads each screen afresh in Chromium, and gives the API requests that it made. A list that is kept by hand would go
 * on measuring what a screen used to ask for. The screens are those in the user's menu, and `more`.
 */
export async function requestsByScreen(origin: string, token: string, more: readonly string[]) {
  if (chromiumPath === undefined) throw new Error("This scenario needs chromium on PATH.")
  const args = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
  const browser = await chromium.launch({ executablePath: chromiumPath, args })
  try {
    const page = await browser.newPage({ extraHTTPHeaders: { authorization: `Bearer ${token}` } })
    let asked = new Set<string>()
    page.on("request", (request) => request.url().includes("/api/v1/") && asked.add(request.url()))
    const visit = async (screen: string) => {
      await page.goto("about:blank")
      asked = new Set()
      await page.goto(`${origin}/#/${screen}`)
      await page.locator("main h1").first().waitFor()
      // One answer can lead to more requests.
      for (let known = 0; known < asked.size; await page.waitForTimeout(500)) known = asked.size
      return [...asked]
    }

    await visit("")
    const links = await page.locator("nav a[href^='#/']").all()
    const menu = await Promise.all(links.map(async (link) => (await link.getAttribute("href"))!.slice(2)))
    const requests = new Map<string, readonly string[]>()
    for (const screen of [...menu, ...more]) requests.set(screen, await visit(screen))
    return requests
  } finally {
    await browser.close()
  }
}
