import { href } from "../lib/address.ts"
import logo from "./logo.svg"

export function Brand() {
  return (
    <a className="brand" href={href([])}>
      <img src={logo} alt="" width={26} height={26} />
      cronqueue
    </a>
  )
}
