/** The settings' pages. */

import {
  Bot,
  Cpu,
  KeyRound,
  MessagesSquare,
  Plug,
  ScrollText,
  Server as Rack,
  SlidersHorizontal,
  Wrench,
} from "lucide-react";
import { Subpages, type Subpage } from "../shell/Subpages";
import { AgentPage } from "./agents/AgentPage";
import { Agents } from "./agents/Agents";
import { Channels } from "./channels/Channels";
import { General } from "./General";
import { Keys } from "./keys/Keys";
import { McpServers } from "./mcp/McpServers";
import { Models } from "./models/Models";
import { Server } from "./server/Server";
import { Skills } from "./skills/Skills";
import { Tools } from "./Tools";

const PAGES: [Subpage, ...Subpage[]] = [
  { path: "/general", label: "General", icon: SlidersHorizontal, page: General },
  { path: "/keys", label: "Keys", icon: KeyRound, scope: "account", page: Keys },
  { path: "/agents", label: "Agents", icon: Bot, scope: "agents", page: Agents, item: AgentPage },
  { path: "/tools", label: "Tools", icon: Wrench, scope: "agents", page: Tools },
  { path: "/mcp", label: "MCP servers", icon: Plug, scope: "agents", page: McpServers },
  { path: "/skills", label: "Skills", icon: ScrollText, scope: "agents", page: Skills },
  { path: "/chat-apps", label: "Chat apps", icon: MessagesSquare, scope: "account", page: Channels },
  { path: "/models", label: "Models", icon: Cpu, scope: "operate", page: Models },
  { path: "/server", label: "Server", icon: Rack, scope: "operate", page: Server },
];

export default function Settings() {
  return <Subpages title="Settings" pages={PAGES} />;
}
