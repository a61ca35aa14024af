// Command franz is the franz-go driver. harness/drivers.py says what a driver does.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

type job struct {
	Op, Brokers, Topic, Group, Codec, Instance, Assignor string
	Partitions                                           int32
	Replication                                          int16
	Timestamp                                            *int64
	Cooperative, Regex                                   bool
	Batch, Limit                                         int32
	Seconds                                              float64
	Verdicts                                             map[string]string
	TLS                                                  *pems
	Login                                                *login
	Records                                              []struct {
		Key, Value string
		Headers    map[string]string
	}
}

type object = map[string]any

var codecs = map[string]kgo.CompressionCodec{
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func emit(event object) { check(json.NewEncoder(os.Stdout).Encode(event)) }

func connect(j job, options ...kgo.Opt) *kgo.Client {
	if j.TLS != nil {
		options = append(options, j.TLS.option())
	}
	if j.Login != nil {
		options = append(options, j.Login.option())
	}
	return must(kgo.NewClient(append(options, kgo.SeedBrokers(j.Brokers))...))
}

func create(ctx context.Context, j job) {
	must(kadm.NewClient(connect(j)).CreateTopic(ctx, j.Partitions, j.Replication, nil, j.Topic))
}

// franz-go is idempotent by default, and alone among the clients has to be told to let topics be created.
func produce(ctx context.Context, j job) {
	options := []kgo.Opt{kgo.AllowAutoTopicCreation()}
	if j.Codec != "" {
		options = append(options, kgo.ProducerBatchCompression(codecs[j.Codec]))
	}
	var records []*kgo.Record
	for _, given := range j.Records {
		record := &kgo.Record{Topic: j.Topic, Key: []byte(given.Key), Value: []byte(given.Value)}
		for name, value := range given.Headers {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
		}
		records = append(records, record)
	}
	check(connect(j, options...).ProduceSync(ctx, records...).FirstErr())
}

func consume(ctx context.Context, j job) {
	report := func(change string) func(context.Context, *kgo.Client, map[string][]int32) {
		return func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
			emit(object{change: append([]int32{}, partitions[j.Topic]...)})
		}
	}
	options := []kgo.Opt{
		kgo.ConsumerGroup(j.Group),
		kgo.ConsumeTopics(j.Topic),
		kgo.OnPartitionsAssigned(report("assigned")),
		kgo.OnPartitionsLost(report("revoked")),
		kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, partitions map[string][]int32) {
			// This hook replaces the default one, which commits.
			if err := client.CommitUncommittedOffsets(context.WithoutCancel(ctx)); err != nil {
				log.Print(err)
			}
			report("revoked")(ctx, client, partitions)
		}),
	}
	if j.Cooperative {
		options = append(options, kgo.Balancers(kgo.CooperativeStickyBalancer()))
	}
	if j.Assignor != "" {
		// The client asks for the assignor that is most like its first balancer.
		balancers := map[string]kgo.GroupBalancer{"uniform": kgo.CooperativeStickyBalancer(), "range": kgo.RangeBalancer()}
		options = append(options, kgo.ServerSideBalancer(), kgo.Balancers(balancers[j.Assignor]))
	}
	if j.Regex {
		options = append(options, kgo.ConsumeRegex())
	}
	if j.Instance != "" {
		options = append(options, kgo.InstanceID(j.Instance))
	}
	client := connect(j, options...)
	defer client.Close()
	check(client.Ping(ctx))
	log.Print("subscribed to ", j.Topic)
	for ctx.Err() == nil {
		fetches := client.PollFetches(ctx)
		fetches.EachError(func(_ string, _ int32, err error) { log.Print(err) })
		fetches.EachRecord(func(r *kgo.Record) { emit(object{"record": contents(r)}) })
	}
}

func contents(r *kgo.Record) object {
	headers := object{}
	for _, header := range r.Headers {
		headers[header.Key] = string(header.Value)
	}
	return object{"key": string(r.Key), "value": string(r.Value), "headers": headers}
}

func lag(ctx context.Context, j job) {
	admin := kadm.NewClient(connect(j))
	committed := must(admin.FetchOffsets(ctx, j.Group))
	ends := must(admin.ListEndOffsets(ctx, j.Topic))
	check(committed.Error())
	check(ends.Error())
	var total int64
	ends.Each(func(end kadm.ListedOffset) {
		commit, _ := committed.Lookup(end.Topic, end.Partition)
		total += end.Offset - max(commit.At, 0)
	})
	emit(object{"lag": total})
}

func rewind(ctx context.Context, j job) {
	admin := kadm.NewClient(connect(j))
	var listed kadm.ListedOffsets
	if j.Timestamp == nil {
		listed = must(admin.ListStartOffsets(ctx, j.Topic))
	} else {
		listed = must(admin.ListOffsetsAfterMilli(ctx, *j.Timestamp, j.Topic))
	}
	check(listed.Error())
	check(admin.CommitAllOffsets(ctx, j.Group, listed.Offsets()))
}

func main() {
	var j job
	check(json.Unmarshal([]byte(os.Args[1]), &j))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	operations := map[string]func(context.Context, job){
		"create": create, "produce": produce, "consume": consume, "work": work, "lag": lag, "rewind": rewind,
	}
	operations[j.Op](ctx, j)
}
