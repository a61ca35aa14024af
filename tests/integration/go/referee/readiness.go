package main

// Kafka answers many requests before their work is done, and refuses others meanwhile. This file waits that out,
// for Kafka alone. With Daftar, an effect must show in the very next reply, apart from awaitDisk and awaitTopicNews.

import (
	"log"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var changesMetadata = []kmsg.Key{
	kmsg.CreateTopics, kmsg.DeleteTopics, kmsg.CreatePartitions, kmsg.AlterConfigs, kmsg.IncrementalAlterConfigs,
	kmsg.AlterPartitionAssignments, kmsg.CreateACLs, kmsg.DeleteACLs, kmsg.AlterUserSCRAMCredentials,
	kmsg.AlterClientQuotas,
}

func await(what string, holds func() bool) {
	if !eventually(holds) {
		log.Fatalf("gave up waiting for %s", what)
	}
}

// prepare also uses up producer id 0, which a reply would not tell from an id that is not set.
func prepare(kafka, daftar *broker) {
	k, d := &client{broker: kafka}, &client{broker: daftar}
	defer k.close()
	defer d.close()
	awaitCoordinators(k)
	dropEligibleLeaders(k)
	d.must(&kmsg.InitProducerIDRequest{})
}

func awaitCoordinators(c *client) {
	for _, kind := range []int8{0, 1} {
		await("a coordinator", func() bool {
			request := &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: "any", CoordinatorType: kind}
			return c.must(request).(*kmsg.FindCoordinatorResponse).ErrorCode == 0
		})
	}
	awaitMetadata(c)
	await("the coordinators to load", func() bool {
		return c.must(&kmsg.ListGroupsRequest{}).(*kmsg.ListGroupsResponse).ErrorCode == 0 &&
			c.must(&kmsg.ListTransactionsRequest{}).(*kmsg.ListTransactionsResponse).ErrorCode == 0 &&
			c.must(&kmsg.InitProducerIDRequest{}).(*kmsg.InitProducerIDResponse).ErrorCode == 0
	})
}

// That feature means nothing on one node, but pins a cluster-wide min.insync.replicas that every config shows.
func dropEligibleLeaders(c *client) {
	c.must(&kmsg.UpdateFeaturesRequest{
		Version: 1, TimeoutMillis: timeout,
		FeatureUpdates: []featureUpdate{{Feature: "eligible.leader.replicas.version", UpgradeType: 2}},
	})
	c.must(&kmsg.AlterConfigsRequest{Resources: []replacedResource{{ResourceType: kmsg.ConfigResourceTypeBroker}}})
	awaitMetadata(c)
}

// awaitMetadata returns once the broker has acted on all that the controller has decided. It sets a config and
// waits to see it, twice, because a change shows a little before it has been acted on.
func awaitMetadata(c *client) {
	const group, key = "barrier", "share.record.lock.duration.ms"
	describe := &kmsg.DescribeConfigsRequest{Version: 1, Resources: []describedResource{
		{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group, ConfigNames: []string{key}},
	}}
	shown := func() string {
		return *c.must(describe).(*kmsg.DescribeConfigsResponse).Resources[0].Configs[0].Value
	}
	for _, millis := range []int{20_000, 20_001} {
		value := strconv.Itoa(millis)
		c.must(&kmsg.AlterConfigsRequest{Resources: []replacedResource{{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group,
			Configs: []kmsg.AlterConfigsRequestResourceConfig{{Name: key, Value: &value}},
		}}})
		await("a config to reach the broker", func() bool { return shown() == value })
	}
}

func awaitMarkers(c *client, transactionalID string) {
	request := &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{transactionalID}}
	await("a transaction's markers", func() bool {
		state := c.must(request).(*kmsg.DescribeTransactionsResponse).TransactionStates[0].State
		return !strings.HasPrefix(state, "Prepare")
	})
}

// askWhenReady returns Kafka's lasting answer, once the request has had its whole effect.
func askWhenReady(c *client, request kmsg.Request) (kmsg.Response, error) {
	reply, err := c.ask(request)
	switch request := request.(type) {
	case *kmsg.EndTxnRequest:
		awaitMarkers(c, request.TransactionalID)
	case *kmsg.InitProducerIDRequest:
		if reply.(*kmsg.InitProducerIDResponse).ErrorCode == kerr.ConcurrentTransactions.Code {
			awaitMarkers(c, *request.TransactionalID)
			return c.ask(request)
		}
	}
	if slices.Contains(changesMetadata, kmsg.Key(request.Key())) {
		awaitMetadata(c)
	}
	return reply, err
}

// timeout is for requests that carry one.
const timeout = int32(patience / time.Millisecond)
