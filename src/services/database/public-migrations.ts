export { layer, print, run } from "./migrations.ts"
export { engine } from "./schema/index.ts"
