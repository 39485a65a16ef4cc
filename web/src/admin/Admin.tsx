/** The pages for admins, who have their tenant, and for operators, who have all. */

import { Building2, HeartPulse, History, MessagesSquare, User, Users as Several } from "lucide-react";
import { Subpages, type Subpage } from "../shell/Subpages";
import { AuditLog } from "./AuditLog";
import { Groups } from "./Groups";
import { Health } from "./Health";
import { Sessions } from "./Sessions";
import { Tenants } from "./Tenants";
import { UserPage } from "./UserPage";
import { Users } from "./Users";

const PAGES: [Subpage, ...Subpage[]] = [
  { path: "/users", label: "Users", icon: User, scope: "admin", page: Users, item: UserPage },
  { path: "/groups", label: "Groups", icon: Several, scope: "admin", page: Groups },
  { path: "/sessions", label: "Sessions", icon: MessagesSquare, scope: "admin", page: Sessions },
  { path: "/audit", label: "Audit log", icon: History, scope: "admin", page: AuditLog },
  { path: "/tenants", label: "Tenants", icon: Building2, scope: "operate", page: Tenants },
  { path: "/health", label: "Health", icon: HeartPulse, scope: "metrics", page: Health },
];

export default function Admin() {
  return <Subpages title="Admin" pages={PAGES} />;
}
