import type { DashboardPack } from "../../api/packs.ts"

export default {} satisfies DashboardPack
