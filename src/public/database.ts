export { embedded, layer, location, postgres } from "../services/database/database.ts"
