export { cancel, close, create, fromStream, get, list, retry } from "../services/tenants/batches.ts"
