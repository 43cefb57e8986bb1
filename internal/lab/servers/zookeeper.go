package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const debianZooKeeperJar = "/usr/share/java/zookeeper.jar"

// An Ensemble is a set of temporary ZooKeeper servers. Their tickTime of 100 ms allows session timeouts from 200 ms,
// and the maximum is one minute.
type Ensemble []*Process

// StartZooKeeper starts one server, or an ensemble of several, from Debian's jar or the one that
// ZOOKEEPER_CLASSPATH names.
func StartZooKeeper(ctx context.Context, size int) (Ensemble, error) {
	java, err := findProgram("default-jre-headless libzookeeper-java", "java")
	if err != nil {
		return nil, err
	}
	classpath := os.Getenv("ZOOKEEPER_CLASSPATH")
	if _, err := os.Stat(debianZooKeeperJar); err != nil && classpath == "" {
		return nil, newNotInstalledError("ZooKeeper", "libzookeeper-java")
	}
	var ensemble Ensemble
	for range size {
		server, err := newZooKeeper(java, cmp.Or(classpath, debianZooKeeperJar))
		if err != nil {
			ensemble.Stop()
			return nil, err
		}
		ensemble = append(ensemble, server)
	}
	if err := ensemble.start(ctx); err != nil {
		ensemble.Stop()
		return nil, err
	}
	return ensemble, nil
}

// newZooKeeper configures a server's command line, without startups it.
func newZooKeeper(java, classpath string) (*Process, error) {
	server, err := newProcess("zookeeper")
	if err != nil {
		return nil, err
	}
	server.argv = []string{
		java, "-Xmx256m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dzookeeper.jmx.log4j.disable=true",
		"-cp", classpath, "org.apache.zookeeper.server.quorum.QuorumPeerMain", server.resolvePath("zoo.cfg"),
	}
	server.checkReady = func(ctx context.Context) error {
		_, err := FetchZooKeeperStatus(ctx, server.Addr)
		return err
	}
	return server, nil
}

// start writes the configuration of each server, and starts them concurrently so that they can form a quorum.
func (e Ensemble) start(ctx context.Context) error {
	var peers []string
	for i := range e {
		quorumAddr, quorumErr := ReserveAddr()
		electionAddr, electionErr := ReserveAddr()
		if err := errors.Join(quorumErr, electionErr); err != nil {
			return err
		}
		peers = append(peers, fmt.Sprintf("server.%d=%s:%s", i+1, quorumAddr, extractPort(electionAddr)))
	}
	var startups errgroup.Group
	for i, server := range e {
		settings := []string{
			"dataDir=" + server.directory, "clientPortAddress=127.0.0.1", "clientPort=" + extractPort(server.Addr),
			"maxClientCnxns=0", "tickTime=100", "initLimit=100", "syncLimit=20", "maxSessionTimeout=60000",
			"admin.enableServer=false", "4lw.commands.whitelist=srvr",
		}
		if len(e) > 1 {
			settings = append(settings, peers...)
		}
		startups.Go(func() error {
			return server.startOrStop(ctx, func() error {
				return errors.Join(
					os.WriteFile(server.resolvePath("myid"), []byte(strconv.Itoa(i+1)), 0o600),
					os.WriteFile(server.resolvePath("zoo.cfg"), []byte(strings.Join(settings, "\n")), 0o600))
			})
		})
	}
	return startups.Wait()
}

// FetchZooKeeperStatus returns the output of the srvr command, with keys such as "Mode" and "Zookeeper version".
// It returns an error if the server is not serving requests.
func FetchZooKeeperStatus(ctx context.Context, addr string) (map[string]string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	if _, err := io.WriteString(conn, "srvr"); err != nil {
		return nil, err
	}
	report, err := io.ReadAll(conn)
	status := map[string]string{}
	for line := range strings.Lines(string(report)) {
		name, value, _ := strings.Cut(line, ":")
		status[name] = strings.TrimSpace(value)
	}
	if status["Mode"] == "" {
		return nil, errors.Join(errors.New("ZooKeeper is not serving"), err)
	}
	return status, nil
}

// Addrs returns the client address of each server.
func (e Ensemble) Addrs() []string {
	addrs := make([]string, len(e))
	for i, server := range e {
		addrs[i] = server.Addr
	}
	return addrs
}

// FindLeader returns the server that leads the ensemble.
func (e Ensemble) FindLeader(ctx context.Context) (*Process, error) {
	for _, server := range e {
		if status, _ := FetchZooKeeperStatus(ctx, server.Addr); status["Mode"] == "leader" {
			return server, nil
		}
	}
	return nil, errors.New("the ensemble has no leader")
}

// RestartEmpty kills the servers and starts them again without their data.
func (e Ensemble) RestartEmpty(ctx context.Context) error {
	for _, server := range e {
		server.Kill()
	}
	var startups errgroup.Group
	for _, server := range e {
		startups.Go(func() error {
			return errors.Join(os.RemoveAll(server.resolvePath("version-2")), server.Start(ctx))
		})
	}
	return startups.Wait()
}

// Stop stops all servers.
func (e Ensemble) Stop() {
	for _, server := range e {
		server.Stop()
	}
}
