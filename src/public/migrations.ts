export { layer, print, run } from "../services/database/migrations.ts"
export { engine } from "../services/schema/engine.ts"
