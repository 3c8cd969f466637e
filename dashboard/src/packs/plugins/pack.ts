import type { DashboardPack } from "../../api/packs.ts"
import { catalog } from "../../i18n/catalog.ts"

export default {
  features: { "plugin.scheduler.manage": catalog("Manage plugins' jobs", "Bővítmények feladatainak kezelése") },
} satisfies DashboardPack
