// Command franz has the workloads of docs/benchmarks.md that need a real client. Each prints one line of JSON.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const (
	partitions = 12
	// For all that is not timed.
	patience = 5 * time.Minute
)

type plan struct {
	broker kgo.Opt
	client *kgo.Client
	admin  *kadm.Client
	// A workload's share group has this name too.
	topic     string
	duration  time.Duration
	brokerPid int
	// Whether to pause at each end of the timed part, for whoever watches the broker.
	pause bool
	// The producers of `txn`, or a group's members.
	clients int
}

type workload struct {
	run func(context.Context, plan) (any, error)
	// The topic of bench/queues.yaml that it uses. Without one, it gets a new topic.
	declared string
	// Its usual number of clients, if --clients may change that.
	clients int
	// For each client, if the new topic grows with them.
	partitionsEach int
}

var workloads = map[string]workload{
	"txn":      {run: transactions, clients: 8},
	"classic":  {run: classicRebalances, clients: 100, partitionsEach: partitionsEachMember},
	"consumer": {run: consumerRebalances, clients: 100, partitionsEach: partitionsEachMember},
	"share":    {run: shareGroup},
	"drain":    {run: drainBacklog, declared: "daftar-load-jobs"},
	"due":      {run: awaitDueJobs, declared: "daftar-load-jobs"},
	"postpone": {run: postponeJobs, declared: "daftar-load-jobs"},
	"first":    {run: takeFirstJob, declared: "daftar-load-jobs"},
	"route":    {run: routeBacklog, declared: "daftar-load-events"},
}

func together[T any](all []T, work func(T) error) error {
	var group errgroup.Group
	for _, each := range all {
		group.Go(func() error { return work(each) })
	}
	return group.Wait()
}

// await asks again and again until `check` has no objection, and gives the last one if time runs out.
func await(ctx context.Context, pause time.Duration, check func() error) error {
	for {
		objection := check()
		if objection == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return objection
		case <-time.After(pause):
		}
	}
}

func runOnNewTopic(ctx context.Context, p plan, w workload) (any, error) {
	p.topic = fmt.Sprintf("daftar-load-%08x", rand.Uint32())
	width := int32(cmp.Or(w.partitionsEach*p.clients, partitions))
	if _, err := p.admin.CreateTopic(ctx, width, 1, nil, p.topic); err != nil {
		return nil, fmt.Errorf("creating %s: %w", p.topic, err)
	}
	defer func() {
		if _, err := p.admin.DeleteTopic(context.WithoutCancel(ctx), p.topic); err != nil {
			log.Printf("topic %s is left behind: %v", p.topic, err)
		}
	}()
	return w.run(ctx, p)
}

func run(p plan, w workload) (result any, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), p.duration+patience)
	defer cancel()
	if p.client, err = kgo.NewClient(p.broker); err != nil {
		return nil, err
	}
	defer p.client.Close()
	p.admin = kadm.NewClient(p.client)
	if p.topic = w.declared; p.topic == "" {
		return runOnNewTopic(ctx, p, w)
	}
	return w.run(ctx, p)
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("daftar-load-franz: ")
	host := flag.String("host", "127.0.0.1", "the broker's host")
	port := flag.Int("port", 0, "the broker's port (required)")
	seconds := flag.Float64("seconds", 3, "how long the timed part lasts")
	brokerPid := flag.Int("broker-pid", 0, "the process whose CPU time to report")
	pause := flag.Bool("pause", false, "at each end of the timed part, print an empty line and wait for one")
	clients := flag.Int("clients", 0, "the producers of txn, or the members of classic and consumer")
	if len(os.Args) < 2 || workloads[os.Args[1]].run == nil {
		log.Fatal("the first argument must be one of ", strings.Join(slices.Sorted(maps.Keys(workloads)), ", "))
	}
	_ = flag.CommandLine.Parse(os.Args[2:]) // It exits on an error.
	chosen := workloads[os.Args[1]]
	switch {
	case flag.NArg() > 0:
		log.Fatalf("unexpected argument: %s", flag.Arg(0))
	case *port < 1 || *port > 65535:
		log.Fatal("--port must be from 1 to 65535")
	case !(*seconds >= 0.001 && *seconds <= 3600):
		log.Fatal("--seconds must be from 0.001 to 3600")
	case *brokerPid < 0:
		log.Fatal("--broker-pid must be positive")
	case *clients < 0:
		log.Fatal("--clients must be positive")
	case *clients > 0 && chosen.clients == 0:
		log.Fatalf("--clients does not apply to %s", os.Args[1])
	}
	result, err := run(plan{
		broker:    kgo.SeedBrokers(net.JoinHostPort(*host, strconv.Itoa(*port))),
		duration:  time.Duration(*seconds * float64(time.Second)),
		brokerPid: *brokerPid,
		pause:     *pause,
		clients:   cmp.Or(*clients, chosen.clients),
	}, chosen)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(result)
	}
	if err != nil {
		log.Fatal(err)
	}
}
