export { createToken, revokeToken, tokens } from "../services/people/credentials.ts"
export { createLink, setPassword } from "../services/people/sign-in.ts"
export { add, get, list, remove, set } from "../services/people/users.ts"
