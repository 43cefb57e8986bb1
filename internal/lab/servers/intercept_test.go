package servers_test

import (
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
)

func TestDeliverThenDisconnectNeverForwardsTheResponse(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	proxy, err := servers.StartProxy(listener.Addr().String())
	require.NoError(t, err)
	defer proxy.Stop()

	for range 500 {
		client, err := net.Dial("tcp", proxy.Addr)
		require.NoError(t, err)
		server, err := listener.Accept()
		require.NoError(t, err)
		go func() {
			_, _ = io.Copy(server, server)
			_ = server.Close()
		}()

		proxy.InterceptRequest("COMMIT", func() servers.InterceptAction { return servers.DeliverThenDisconnect })
		_, err = io.WriteString(client, "COMMIT")
		require.NoError(t, err)
		response, _ := io.ReadAll(client)
		require.NoError(t, client.Close())
		require.Empty(t, string(response))
	}
}
