import { catalog } from "../../../i18n/catalog.ts"

export const pluginsTitle = catalog("Plugins", "Bővítmények")

export const pluginText = catalog(
  {
    subtitle: "Installed packages and the jobs that their manifests schedule.",
    job: "Job",
    inactive: "Inactive",
    isOff: (plugin: string) => `The plugin ${plugin} is off, so this job does not run.`,
    turnOn: "Turn the plugin on",
    noJobs: "Its manifest has no scheduledJobs.",
    runs: "Runs",
    noRuns: "It has not run yet. Wait for its next slot, or run it now.",
    manual: "by hand",
    plugin: "Plugin",
    timeout: "Timeout",
    permissions: "Permissions",
    dataDropped: "Its data was too large, or not JSON, and was not kept.",
    empty: "No plugins yet",
    emptyHint: "Install a plugin's folder or .raconapkg file, and its scheduled jobs appear here:",
  },
  {
    subtitle: "A telepített csomagok és a leírójukban ütemezett feladatok.",
    job: "Feladat",
    inactive: "Inaktív",
    isOff: (plugin) => `A bővítmény (${plugin}) ki van kapcsolva, ezért ez a feladat nem fut.`,
    turnOn: "Bővítmény bekapcsolása",
    noJobs: "A leírójában nincs scheduledJobs.",
    runs: "Futások",
    noRuns: "Még nem futott. Várja meg a következő időpontot, vagy futtassa most.",
    manual: "kézi",
    plugin: "Bővítmény",
    timeout: "Időkorlát",
    permissions: "Engedélyek",
    dataDropped: "Az adatai túl nagyok voltak vagy nem JSON formájúak, ezért nem maradtak meg.",
    empty: "Még nincs bővítmény",
    emptyHint: "Telepítse egy bővítmény mappáját vagy .raconapkg fájlját, és itt megjelennek az ütemezett feladatai:",
  },
)
