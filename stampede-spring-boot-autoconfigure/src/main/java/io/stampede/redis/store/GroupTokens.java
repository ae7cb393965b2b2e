package io.stampede.redis.store;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.local.LocalStore;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Store.Joining;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.eviction.EvictionFeed.Position;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.Script;
import io.stampede.redis.protocol.Tokens;
import io.stampede.redis.store.EntryReader.RawEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.data.redis.core.script.DigestUtils;

/**
 * Ties one store's entries to their {@link LateGroups} in Redis, through tokens.lua.
 *
 * <p>A load first gets its groups' tokens. Any later eviction deletes one of those, and so voids the entry. The node then
 * waits until it has heard all earlier evictions, and so can tell by itself whether one came during the load. That also
 * covers an eviction from just before the load, whose message was late enough for the load to read an old near copy.
 *
 * <p>On a cluster, the eviction of a key touches only that key's partition. So an entry that depends on keys in other
 * partitions holds a digest of its groups' tokens there, and each read from Redis compares that.
 */
final class GroupTokens {

    private static final Duration MARGIN = Duration.ofMinutes(1);

    /** One group in one partition. */
    private record Place(int partition, String group) {}

    /** What Redis has answered. A place whose partition has not answered is absent. */
    private record CurrentTokens(Map<Place, String> tokens, Map<Integer, Position> positions) {}

    private final LocalStore local;
    private final StoreContext context;
    private final RedisContext redis;
    private final KeyLayout layout;
    private final String name;
    private final long lifeMillis;

    /** @param name the cache's name, as {@link KeyLayout#name} escapes it */
    GroupTokens(String name, Policy policy, LocalStore local, StoreContext context) {
        this.name = name;
        this.local = local;
        this.context = context;
        redis = context.redis();
        layout = redis.layout();
        lifeMillis = policy.ttl().plus(policy.longestStaleWindow()).plus(MARGIN).toMillis();
    }

    /** Answers for loads whose tickets Redis has granted. The future never fails. */
    CompletableFuture<List<LateGroups>> join(List<Joining> loads) {
        long askedAt = context.time().now();
        Set<Place> places = new LinkedHashSet<>();
        for (Joining load : loads) {
            places.addAll(placesBeside(load));
            places.addAll(placesElsewhere(partitionOf(load), load.groups()));
        }
        return ask(places, Tokens.random())
                .thenCompose(answers -> heard(answers.positions)
                        .thenApply(heard -> loads.stream()
                                .map(load -> joined(load, answers.tokens, heard, askedAt))
                                .toList()));
    }

    private LateGroups joined(Joining load, Map<Place, String> tokens, Set<Integer> heard, long askedAt) {
        List<Place> beside = placesBeside(load);
        List<Place> elsewhere = placesElsewhere(partitionOf(load), load.groups());
        if (!Stream.concat(beside.stream(), elsewhere.stream())
                .allMatch(place -> heard.contains(place.partition) && tokens.containsKey(place))) {
            return LateGroups.REFUSED;
        }
        Map<String, String> own = new HashMap<>();
        beside.forEach(place -> own.put(place.group, tokens.getOrDefault(place, "")));
        return local.check(load, askedAt)
                .withTokens(own, elsewhere.isEmpty() ? "" : describe(load.groups(), elsewhere, tokens));
    }

    /** Gives the partitions whose evictions this node has applied up to these positions, after a lease at most. */
    private CompletableFuture<Set<Integer>> heard(Map<Integer, Position> positions) {
        long now = context.time().now();
        List<CompletableFuture<?>> waits = new ArrayList<>();
        positions.forEach((partition, position) -> {
            waits.add(context.feeds().get(partition).whenHeard(position, now));
            waits.add(context.feeds().get(partition).whenOwnApplied());
        });
        return Futures.all(waits)
                .thenApply(ignored -> positions.entrySet().stream()
                        .filter(each -> context.feeds().get(each.getKey()).hasHeard(each.getValue(), now))
                        .map(Map.Entry::getKey)
                        .collect(Collectors.toSet()));
    }

    /** Takes the values out of those of one partition's entries whose groups elsewhere may have been evicted. */
    CompletableFuture<List<RawEntry>> verify(int partition, List<RawEntry> entries) {
        if (entries.stream().allMatch(found -> found.elsewhere().isEmpty())) {
            return CompletableFuture.completedFuture(entries);
        }
        Set<Place> places = new LinkedHashSet<>();
        entries.forEach(found -> places.addAll(placesElsewhere(partition, namesIn(found.elsewhere()))));
        return ask(places, "")
                .thenApply(answers -> entries.stream()
                        .map(found -> {
                            List<String> groups = namesIn(found.elsewhere());
                            String present = describe(groups, placesElsewhere(partition, groups), answers.tokens);
                            return found.verified(groups.isEmpty() || present.equals(found.elsewhere()), groups);
                        })
                        .toList());
    }

    /** A digest of the tokens, and then each group on a line of its own. */
    private static String describe(List<String> groups, List<Place> places, Map<Place, String> tokens) {
        String all =
                places.stream().map(place -> tokens.getOrDefault(place, "")).collect(Collectors.joining(" "));
        return DigestUtils.sha1DigestAsHex(all) + "\n" + String.join("\n", groups);
    }

    private static List<String> namesIn(String description) {
        return Stream.of(description.split("\n", -1)).skip(1).toList();
    }

    private int partitionOf(Joining load) {
        return layout.entry(name, load.ticket().address().key()).partition();
    }

    /** All the groups that the load's entry is to have in its own partition, the early ones too. */
    private List<Place> placesBeside(Joining load) {
        return placesIn(
                        partitionOf(load),
                        Stream.concat(load.ticket().address().groups().stream(), load.groups().stream())
                                .distinct()
                                .toList())
                .toList();
    }

    /** An inner entry's cache and tags count in its partition too, since their evictions reach each partition apart. */
    private List<Place> placesElsewhere(int own, List<String> groups) {
        return layout.otherPartitions(own, groups).stream()
                .flatMap(partition -> placesIn(partition, groups))
                .toList();
    }

    private Stream<Place> placesIn(int partition, List<String> groups) {
        return groups.stream().filter(group -> layout.isIn(partition, group)).map(group -> new Place(partition, group));
    }

    private CompletableFuture<CurrentTokens> ask(Collection<Place> places, String fresh) {
        CurrentTokens answers = new CurrentTokens(new ConcurrentHashMap<>(), new ConcurrentHashMap<>());
        return CommandExecutor.byPartition(List.copyOf(places), Place::partition, (partition, part) -> {
                    Command command = new Command(Script.TOKENS, partition).with(fresh, lifeMillis);
                    part.forEach(place -> command.key(layout.group(partition, place.group)));
                    return redis.commands()
                            .callIfOnline(command, part, (place, reply) -> read(place, reply, fresh, answers));
                })
                .handle((ignored, failure) -> answers);
    }

    /** While a slot moves, an eviction is announced only some time after it has deleted, so no load may join a group. */
    private static Place read(Place place, Reply reply, String fresh, CurrentTokens answers) {
        String token = reply.text();
        Position position = new Position(reply.text(), reply.number());
        if (fresh.isEmpty() || !position.epoch().isEmpty()) {
            answers.tokens.put(place, token);
            answers.positions.merge(place.partition, position, (a, b) -> a.number() > b.number() ? a : b);
        }
        return place;
    }
}
