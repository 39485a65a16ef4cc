/** The frame around every page, and the one list of the app's addresses. */

import { Compass } from "lucide-react";
import { lazy, useEffect, type ComponentType } from "react";
import { Route, Switch, useLocation } from "wouter";
import type { Scope } from "../api/rights";
import { followWork, useUnread } from "../api/work";
import { Chat } from "../chat/Chat";
import { keepSending } from "../chat/outbox";
import { StartLink } from "../chat/StartLink";
import { Boundary } from "../ui/Boundary";
import { Button } from "../ui/Button";
import { useModal } from "../ui/Dialog";
import { usePhone } from "../ui/hooks";
import { Page, sidebarOnPhone, useSidebar } from "../ui/Page";
import { Empty } from "../ui/States";
import { Connection } from "./Connection";
import { Guarded } from "./Guarded";
import { followSessions } from "./sessions";
import styles from "./Shell.module.css";
import { SEARCH_ID, Sidebar } from "./Sidebar";

const Knowledge = lazy(() => import("../knowledge/Knowledge"));
const Memory = lazy(() => import("../memory/Memory"));
const Library = lazy(() => import("../artifacts/Library"));
const Inbox = lazy(() => import("../automation/inbox/Inbox"));
const Routines = lazy(() => import("../automation/routines/Routines"));
const Jobs = lazy(() => import("../automation/jobs/Jobs"));
const Workflows = lazy(() => import("../automation/workflows/Workflows"));
const Usage = lazy(() => import("../usage/Usage"));
const Admin = lazy(() => import("../admin/Admin"));
const Settings = lazy(() => import("../settings/Settings"));

const PAGES: { path: string; nest?: boolean; scope: Scope; page: ComponentType }[] = [
  { path: "/knowledge", nest: true, scope: "knowledge:read", page: Knowledge },
  { path: "/memory", scope: "chat", page: Memory },
  { path: "/artifacts", scope: "chat", page: Library },
  { path: "/inbox", scope: "routines", page: Inbox },
  { path: "/routines/*?", scope: "routines", page: Routines },
  { path: "/jobs/*?", scope: "routines", page: Jobs },
  { path: "/workflows/*?", scope: "routines", page: Workflows },
  { path: "/usage", scope: "usage", page: Usage },
];

export function Shell() {
  const [location] = useLocation();
  const [isOpen, setOpen] = useSidebar();
  const isPhone = usePhone();
  const unread = useUnread();

  useEffect(followSessions, []);
  useEffect(followWork, []);
  useEffect(keepSending, []);
  useEffect(() => sidebarOnPhone.set(false), [location]);
  useShortcuts(() => setOpen(true));

  return (
    <div className={styles.shell}>
      {isOpen && !isPhone && (
        <Button className={styles.skip} onClick={() => document.querySelector("h1")?.focus()}>
          Skip the sidebar
        </Button>
      )}
      {isOpen && (isPhone ? <Drawer onClose={() => setOpen(false)} /> : <Sidebar />)}
      <main className={styles.main} data-has-news={unread > 0}>
        <Connection />
        {/* A chat that cannot be drawn must not keep the others from being opened. */}
        <Boundary key={location.startsWith("/chat/") ? location : location.split("/")[1]}>
          <Switch>
            <Route path={/^\/(?:chat\/(?<id>[^/]+))?$/}>
              {({ id }) => (
                <Guarded scope="chat">
                  <Chat id={id} />
                </Guarded>
              )}
            </Route>
            {PAGES.map(({ path, nest, scope, page: Shown }) => (
              <Route key={path} path={path} nest={nest}>
                <Guarded scope={scope}>
                  <Shown />
                </Guarded>
              </Route>
            ))}
            <Route path="/admin" nest component={Admin} />
            <Route path="/settings" nest component={Settings} />
            <Route component={Nowhere} />
          </Switch>
        </Boundary>
      </main>
    </div>
  );
}

function Drawer({ onClose }: { onClose: () => void }) {
  const dialog = useModal();
  return (
    <dialog
      ref={dialog}
      aria-label="Sidebar"
      className={styles.drawer}
      onCancel={onClose}
      onClick={(event) => event.target === event.currentTarget && onClose()}
    >
      <Sidebar />
    </dialog>
  );
}

function Nowhere() {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no such page" action={<StartLink />} />
    </Page>
  );
}

function useShortcuts(showSidebar: () => void) {
  const [, navigate] = useLocation();
  useEffect(() => {
    function take(event: KeyboardEvent) {
      if (!(event.ctrlKey || event.metaKey) || event.defaultPrevented) return;
      if (event.key === "k") {
        showSidebar();
        setTimeout(() => document.getElementById(SEARCH_ID)?.focus());
      } else if (event.shiftKey && event.code === "KeyO") {
        navigate("/");
      } else {
        return;
      }
      event.preventDefault();
    }
    addEventListener("keydown", take);
    return () => removeEventListener("keydown", take);
  });
}
