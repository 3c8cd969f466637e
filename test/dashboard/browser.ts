import { execFile } from "node:child_process"
import { mkdtemp, rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { Effect, Schedule } from "effect"
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core"
import { afterAll, beforeAll, beforeEach, expect, onTestFinished } from "vitest"
import { chromiumPath } from "../support/chromium.ts"

const PATIENCE_MS = 30_000
const root = join(import.meta.dirname, "../..")

const unwantedFeatures = [
  // For each new profile Chromium would load the address bar's pop-ups, which costs as much as the page under test.
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "WebUIOmniboxFullPopup",
  "SpareRendererForSitePerProcess",
  // This list replaces Playwright's own, so it repeats those that affect a test or work in the background.
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "PaintHolding",
  "HttpsUpgrades",
  "HttpsFirstBalancedModeAutoEnable",
  "AimEnabled",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PreconnectToSearch",
]

const args = [
  `--disable-features=${unwantedFeatures.join(",")}`,
  // Whatever else the browser tries to fetch for itself, it can reach only the test's own server.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  // Without a graphics card, Chromium would emulate one.
  "--disable-gpu",
  "--disable-software-rasterizer",
]

let browser: Browser | undefined

/** The folder that holds this run's build of the dashboard. */
export let built = ""

/** In a process of its own: under the runner's NODE_ENV, Vite would bundle React's development build. */
const build = (folder: string) =>
  Effect.tryPromise(() =>
    promisify(execFile)(process.execPath, ["node_modules/vite/bin/vite.js", "build", "dashboard", "--outDir", folder], {
      cwd: root,
      env: { ...process.env, NODE_ENV: "production" },
    }),
  ).pipe(
    // Another test may be building the package. Vite refuses until that ends.
    Effect.retry({
      while: ({ cause }) => String(cause).includes("another Vite build"),
      schedule: Schedule.spaced("1 second"),
    }),
    Effect.runPromise,
  )

/** Builds the dashboard and starts Chromium for the calling file, or skips its tests where there is no Chromium. */
export function useChromium(): void {
  beforeEach(({ skip }) => skip(chromiumPath === undefined, "No chromium on PATH: install it to test the dashboard."))
  if (chromiumPath === undefined) return
  beforeAll(async () => {
    built = await mkdtemp(join(tmpdir(), "cronqueue-dashboard-"))
    await build(built)
    // People's browsers keep pages for the Back button, which Playwright would turn off.
    browser = await chromium.launch({
      executablePath: chromiumPath,
      args,
      ignoreDefaultArgs: ["--disable-back-forward-cache"],
    })
  })
  afterAll(async () => {
    await browser?.close()
    await rm(built, { recursive: true, force: true })
  })
}

const otherSites = new WeakMap<Page, string>()

/** Lets a tab visit one more of the test's own servers. */
export const allowVisitsTo = (page: Page, origin: string) => void otherSites.set(page, origin)

/** A tab in a new profile. The test fails if it throws, breaks the content security policy or asks for another address. */
export async function newTab(base: string, options: BrowserContextOptions = {}): Promise<Page> {
  const context = await browser!.newContext({
    locale: "en-GB",
    timezoneId: "Europe/Budapest",
    reducedMotion: "reduce",
    ...options,
  })
  context.setDefaultTimeout(PATIENCE_MS)
  const page = await context.newPage()
  const faults: string[] = []
  page.on("pageerror", (error) => faults.push(error.message))
  page.on("console", (message) => {
    // Chromium logs every refused request, and tests ask for some on purpose.
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) faults.push(message.text())
  })
  page.on("request", (request) => {
    const isAllowed = [base, otherSites.get(page) ?? base].some((site) => request.url().startsWith(site))
    if (!isAllowed) faults.push(`Asked for ${request.url()}`)
  })
  onTestFinished(async () => {
    await context.close()
    expect(faults).toEqual([])
  })
  return page
}

/** An element's text, awaited until it passes the assertion that follows. */
export const expectText = (element: Locator) => expect.poll(() => element.innerText(), { timeout: PATIENCE_MS })

export const expectCount = (elements: Locator) => expect.poll(() => elements.count(), { timeout: PATIENCE_MS })

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true })
export const link = (within: Page | Locator, name: string | RegExp) => within.getByRole("link", { name }).first()
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true })
export const heading = (page: Page) => page.locator("main header").first()
export const rows = (page: Page, table: string) =>
  page.getByRole("table", { name: table, exact: true }).locator("tbody tr")

/** Follows a link to another page, without loading the document again. */
export const goTo = (page: Page, fragment: string) => page.evaluate((hash) => void (location.hash = hash), fragment)
