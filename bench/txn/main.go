// Command txn is the `txn` workload of docs/benchmarks.md. It prints the same line of JSON as daftar-load.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	partitions    = 12
	producerCount = 8
	// For all that is not timed.
	patience = 2 * time.Minute
)

type plan struct {
	broker    kgo.Opt
	topic     string
	duration  time.Duration
	brokerPid int
}

type measurement struct {
	Rate          float64  `json:"rate"`
	Unit          string   `json:"unit"`
	Work          int      `json:"work"`
	Seconds       float64  `json:"seconds"`
	BrokerCPU     *float64 `json:"broker_cpu_seconds"`
	LoadCPU       float64  `json:"load_cpu_seconds"`
	MedianLatency *float64 `json:"median_latency_seconds"`
}

// cpuSeconds covers all the process's threads, in user and kernel mode. Zero is this process.
func cpuSeconds(pid int) (float64, error) {
	const schedulerClock = 2
	var spent unix.Timespec
	// The clock id that clock_getcpuclockid(3) gives on Linux.
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &spent); err != nil {
		return 0, fmt.Errorf("there is no process %d", pid)
	}
	return time.Duration(spent.Nano()).Seconds(), nil
}

func together(producers []*producer, work func(*producer) error) error {
	var group errgroup.Group
	for _, each := range producers {
		group.Go(func() error { return work(each) })
	}
	return group.Wait()
}

func measure(ctx context.Context, p plan, producers []*producer) (measurement, error) {
	brokerBefore, brokerErr := cpuSeconds(p.brokerPid)
	loadBefore, loadErr := cpuSeconds(0)
	if err := errors.Join(brokerErr, loadErr); err != nil {
		return measurement{}, err
	}
	start := time.Now()
	err := together(producers, func(each *producer) error { return each.commitUntil(ctx, start.Add(p.duration)) })
	result := measurement{Unit: "transactions", Seconds: time.Since(start).Seconds()}
	brokerAfter, brokerErr := cpuSeconds(p.brokerPid)
	loadAfter, loadErr := cpuSeconds(0)

	for _, each := range producers {
		result.Work += each.committed / recordsEach
	}
	result.Rate = float64(result.Work) / result.Seconds
	result.LoadCPU = loadAfter - loadBefore
	if p.brokerPid != 0 {
		result.BrokerCPU = new(brokerAfter - brokerBefore)
	}
	return result, errors.Join(err, brokerErr, loadErr)
}

func runOnTopic(ctx context.Context, p plan) (measurement, error) {
	producers := make([]*producer, producerCount)
	for index := range producers {
		each, err := newProducer(p, index)
		if err != nil {
			return measurement{}, err
		}
		defer each.client.Close()
		producers[index] = each
	}
	if err := together(producers, func(each *producer) error { return each.abortEverywhere(ctx) }); err != nil {
		return measurement{}, err
	}
	result, err := measure(ctx, p, producers)
	if err != nil {
		return measurement{}, err
	}
	return result, verify(ctx, p, producers)
}

func run(p plan) error {
	ctx, cancel := context.WithTimeout(context.Background(), p.duration+patience)
	defer cancel()
	admin, err := kadm.NewOptClient(p.broker)
	if err != nil {
		return err
	}
	defer admin.Close()
	if _, err := admin.CreateTopic(ctx, partitions, 1, nil, p.topic); err != nil {
		return fmt.Errorf("creating %s: %w", p.topic, err)
	}
	result, err := runOnTopic(ctx, p)
	if _, err := admin.DeleteTopic(context.WithoutCancel(ctx), p.topic); err != nil {
		log.Printf("topic %s is left behind: %v", p.topic, err)
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("daftar-load-txn: ")
	host := flag.String("host", "127.0.0.1", "the broker's host")
	port := flag.Int("port", 0, "the broker's port (required)")
	seconds := flag.Float64("seconds", 3, "how long the timed part lasts")
	brokerPid := flag.Int("broker-pid", 0, "the process whose CPU time to report")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		log.Fatalf("unexpected argument: %s", flag.Arg(0))
	case *port < 1 || *port > 65535:
		log.Fatal("--port must be from 1 to 65535")
	case !(*seconds >= 0.001 && *seconds <= 3600):
		log.Fatal("--seconds must be from 0.001 to 3600")
	case *brokerPid < 0:
		log.Fatal("--broker-pid must be positive")
	}
	err := run(plan{
		broker:    kgo.SeedBrokers(net.JoinHostPort(*host, strconv.Itoa(*port))),
		topic:     fmt.Sprintf("daftar-load-%08x", rand.Uint32()),
		duration:  time.Duration(*seconds * float64(time.Second)),
		brokerPid: *brokerPid,
	})
	if err != nil {
		log.Fatal(err)
	}
}
