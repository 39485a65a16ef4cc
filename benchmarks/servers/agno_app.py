"""The AgentOS that is measured. It runs in Agno's environment, and imports nothing from this project."""

import sys

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai import OpenAIChat
from agno.os import AgentOS


def serve(port: int, database: str, model: str) -> None:
    agent = Agent(
        id="assistant",
        model=OpenAIChat(id=model),
        instructions="You are a helpful assistant.",
        add_history_to_context=True,
        # The default is the last three. Turnkeep sends all that fit, and no workload has more than this.
        num_history_runs=1000,
        telemetry=False,
    )
    agent_os = AgentOS(agents=[agent], db=SqliteDb(db_file=database), telemetry=False)
    agent_os.serve(agent_os.get_app(), host="127.0.0.1", port=port)


if __name__ == "__main__":
    serve(int(sys.argv[1]), sys.argv[2], sys.argv[3])
