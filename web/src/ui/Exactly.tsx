// Controls, marks that reverse or hide text, and odd spaces; but not the line feed, the tab and the plain space.
const UNSEEN = /([^\S\n\t ]|[\p{Cf}\p{Co}\p{Default_Ignorable_Code_Point}]|[^\P{Cc}\n\t])/u;

/** Spells out what cannot be seen, for someone who has to judge all of a text. */
export function Exactly({ text }: { text: string }) {
  return text.split(UNSEEN).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return <mark key={index}>U+{piece.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}</mark>;
  });
}
