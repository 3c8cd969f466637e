export { cancel, close, create, fromStream, get, list, retryFailed as retry } from "../services/tenants/batches.ts"
