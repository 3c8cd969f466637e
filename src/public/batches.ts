export { cancel, close, create, fromStream, get, list, retry } from "../services/batches/batches.ts"
