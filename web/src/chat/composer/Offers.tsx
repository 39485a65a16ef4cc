import { BookOpen, FileText, Plug, SquareSlash, WandSparkles } from "lucide-react";
import type { Offer } from "./completions";
import styles from "./Composer.module.css";

export const OFFERS_ID = "offers";
export const offerId = (index: number) => `offer-${index}`;
export const ICONS = {
  command: SquareSlash,
  base: BookOpen,
  document: FileText,
  skill: WandSparkles,
  server: Plug,
};

export function Offers({
  offers,
  active,
  onTake,
}: {
  offers: Offer[];
  active?: Offer;
  onTake: (offer: Offer) => void;
}) {
  if (!offers.length)
    return <p className={styles.offers}>Knowledge bases, skills and MCP servers will be offered here.</p>;
  return (
    // The focus stays in the field.
    <ul
      id={OFFERS_ID}
      role="listbox"
      aria-label="Completions"
      tabIndex={0}
      className={styles.offers}
      onMouseDown={(event) => event.preventDefault()}
    >
      {offers.map((offer, index) => {
        const Icon = ICONS[offer.kind];
        return (
          <li
            key={index}
            ref={offer === active ? reveal : undefined}
            id={offerId(index)}
            role="option"
            aria-selected={offer === active}
            onClick={() => onTake(offer)}
          >
            <Icon />
            <span className="truncated">{offer.label}</span>
            <small className="truncated">{offer.detail}</small>
          </li>
        );
      })}
    </ul>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}
