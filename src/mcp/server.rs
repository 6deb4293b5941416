//! An MCP server on a private socket, which hands each tool call to its owner.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use tempfile::TempDir;
use tokio::net::UnixListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use crate::error::{IoContext, Result};

/// A socket's path may have 103 bytes on macOS and 107 on Linux, and ours adds 23 to its parent's.
const LONGEST_PARENT: usize = 80;

#[derive(Deserialize)]
pub struct Tool {
    name: String,
    description: String,
    schema: JsonObject,
}

/// A request from the agent, which waits until it is answered or dropped.
pub struct Call {
    pub name: String,
    pub input: JsonObject,
    reply: oneshot::Sender<CallToolResult>,
}

impl Call {
    /// Returns when the agent has cancelled the call, or hung up.
    pub async fn abandoned(&mut self) {
        self.reply.closed().await;
    }

    pub fn answer(self, ok: bool, text: String) {
        let content = vec![ContentBlock::text(text)];
        // An agent that has hung up needs no answer.
        let _ = self.reply.send(if ok { CallToolResult::success(content) } else { CallToolResult::error(content) });
    }
}

/// Dropping it ends every connection and removes the socket.
pub struct Server {
    pub socket: PathBuf,
    calls: mpsc::Receiver<Call>,
    _accepting: JoinSet<()>,
    _directory: TempDir,
}

impl Server {
    pub fn start(tools: Vec<Tool>) -> Result<Self> {
        let usual = std::env::temp_dir();
        let parent = if usual.as_os_str().len() <= LONGEST_PARENT { &usual } else { Path::new("/tmp") };
        let directory = tempfile::Builder::new()
            .prefix("wf-tools-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)
            .during("create a directory in", parent)?;
        let socket = directory.path().join("socket");
        let listener = UnixListener::bind(&socket).during("listen on", &socket)?;

        let (sender, calls) = mpsc::channel(1);
        let tools = tools.into_iter().map(|tool| model::Tool::new(tool.name, tool.description, tool.schema)).collect();
        let mut accepting = JoinSet::new();
        accepting.spawn(accept(listener, Handler { tools, calls: sender }));
        Ok(Self { socket, calls, _accepting: accepting, _directory: directory })
    }

    /// `None` once nothing can connect any more.
    pub async fn next_call(&mut self) -> Option<Call> {
        self.calls.recv().await
    }
}

/// An agent may connect several times: to reconnect, or for each of its subagents.
async fn accept(listener: UnixListener, handler: Handler) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let handler = handler.clone();
        connections.spawn(async move {
            // A broken connection is the agent's to report.
            if let Ok(service) = handler.serve(stream).await {
                let _ = service.waiting().await;
            }
        });
    }
}

#[derive(Clone)]
struct Handler {
    tools: Arc<[model::Tool]>,
    calls: mpsc::Sender<Call>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("wf", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.to_vec()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.tools.iter().any(|tool| tool.name == request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None));
        }
        let ended = || ErrorData::internal_error("the call that offered this tool has ended", None);
        let (reply, answer) = oneshot::channel();
        let call = Call { name: request.name.into_owned(), input: request.arguments.unwrap_or_default(), reply };
        self.calls.send(call).await.map_err(|_| ended())?;
        let answer = context.ct.run_until_cancelled(answer).await;
        answer.and_then(|answer| answer.ok()).map(Into::into).ok_or_else(ended)
    }
}
