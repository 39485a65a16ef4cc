/** A page that is made of several, and the way between those that the login may open. */

import type { LucideIcon } from "lucide-react";
import { useEffect, useRef, type ComponentType } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { allows, useMe, type Scope } from "../api/rights";
import { Page } from "../ui/Page";
import { Closed } from "./Guarded";
import styles from "./Subpages.module.css";

export interface Subpage {
  path: string;
  label: string;
  icon: LucideIcon;
  scope?: Scope;
  page: ComponentType;
  /** The page of one of its items, at `path/id`. */
  item?: ComponentType<{ id: string }>;
}

export function Subpages({ title, pages }: { title: string; pages: [Subpage, ...Subpage[]] }) {
  const [location] = useLocation();
  const user = useMe();
  const open = pages.filter(({ scope }) => !scope || allows(user, scope));
  const top = useRef<HTMLDivElement>(null);

  useEffect(() => void top.current?.scrollIntoView(), [location]);

  function shown({ scope, page: List, item: Item }: Subpage, id?: string) {
    if (scope && !allows(user, scope)) return <Closed scope={scope} />;
    return id && Item ? <Item key={id} id={id} /> : <List />;
  }

  const routes = (
    <Switch>
      {pages.map((each) => (
        <Route<{ id?: string }> key={each.path} path={`${each.path}/:id?`}>
          {({ id }) => shown(each, id)}
        </Route>
      ))}
      <Redirect to={(open[0] ?? pages[0]).path} replace />
    </Switch>
  );
  if (!open.length) return <Page title={title}>{routes}</Page>;

  return (
    <Page title={title} wide>
      <div ref={top} className={styles.layout}>
        <nav aria-label={title} className={styles.nav}>
          {open.map(({ path, label, icon: Icon }) => (
            <Link key={path} href={path} aria-current={location.startsWith(path) ? "page" : undefined}>
              <Icon /> {label}
            </Link>
          ))}
        </nav>
        <div className={styles.sections}>{routes}</div>
      </div>
    </Page>
  );
}
