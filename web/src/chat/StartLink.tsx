import { Link } from "wouter";
import { buttonClass } from "../ui/Button";

/** The way on from a page that has nothing to show. */
export function StartLink() {
  return (
    <Link href="/" className={buttonClass()}>
      Start a chat
    </Link>
  );
}
