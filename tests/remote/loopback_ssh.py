"""An SSH server on the loopback, which takes any user's key, and runs commands only if a test asks it to."""

import select
import socket
import subprocess
import threading

import paramiko

from gpurig.remote.pyinfra_internals import tunnels


class LoopbackSsh:
    """This notes each login. As a jump host, it leads only to other servers of its kind."""

    by_port = {}

    def __init__(self):
        self.key = paramiko.ECDSAKey.generate()
        self.logins = []
        self.forwards = True
        self.only_greets = False
        # The shell that runs a command, if any does.
        self.shell = None
        self.wants_second_factor = False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._open = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self):
        self.by_port[self.port] = self
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        del self.by_port[self.port]
        for each in (*reversed(self._open), self._listener):
            each.close()

    def _accept(self):
        while not self._stopping.is_set():
            if select.select([self._listener], [], [], 0.02)[0]:
                self.serve(self._listener.accept()[0])

    def serve(self, connection):
        # A client may leave the jump host before this server has closed its end of the tunnel.
        tunnels.make_safe_to_close(connection)
        self._open.append(connection)
        if self.only_greets:
            connection.sendall(b"SSH-2.0-silent\r\n")
            return
        transport = paramiko.Transport(connection)
        self._open.append(transport)
        transport.add_server_key(self.key)
        transport.start_server(threading.Event(), _Session(self, transport))


class _Session(paramiko.ServerInterface):
    def __init__(self, server, transport):
        self._server, self._transport = server, transport

    def get_allowed_auths(self, username):
        return "keyboard-interactive" if self._server.wants_second_factor else "publickey"

    def check_auth_publickey(self, username, key):
        self._server.logins.append((username, key))
        return paramiko.AUTH_PARTIALLY_SUCCESSFUL if self._server.wants_second_factor else paramiko.AUTH_SUCCESSFUL

    def check_auth_interactive(self, username, submethods):
        return paramiko.InteractiveQuery("", "", "Code: ")

    def check_auth_interactive_response(self, responses):
        return paramiko.AUTH_SUCCESSFUL

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED if self._server.shell else paramiko.OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED

    def check_channel_exec_request(self, channel, command):
        def run():
            # The input ends only after the client has had the answer to its request.
            given = channel.makefile("rb").read()
            done = subprocess.run([self._server.shell, "-c", command], input=given, capture_output=True)
            channel.sendall(done.stdout)
            channel.sendall_stderr(done.stderr)
            channel.send_exit_status(done.returncode)
            channel.close()

        threading.Thread(target=run, daemon=True).start()
        return True

    def check_channel_direct_tcpip_request(self, chanid, origin, destination):
        if not self._server.forwards:
            return paramiko.OPEN_FAILED_CONNECT_FAILED
        target = LoopbackSsh.by_port[destination[1]]
        threading.Thread(target=lambda: target.serve(self._transport.accept()), daemon=True).start()
        return paramiko.OPEN_SUCCEEDED
