package io.stampede.redis;

import io.stampede.core.concurrent.Threads;
import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Peers;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.UnaryOperator;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.core.script.DigestUtils;

/**
 * Puts questions to the nodes of the fleet, and answers theirs. A <em>survey</em> is one question with its answers. It
 * lies in Redis for three seconds under the question's digest, so each node answers a question at most that often,
 * however many people ask it of however many nodes. While nobody asks, nothing is sent.
 *
 * <p>Neither asking nor answering counts as use of a node, so an idle node stays idle. The class has no lock.
 */
final class Surveys implements Peers {

    private static final Log log = LogFactory.getLog(Surveys.class);

    private static final Duration LIFE = Duration.ofSeconds(3);
    private static final Duration WAIT = Duration.ofSeconds(2);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(25);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(250);

    /** After this silence a node is off the roster. It is also how long a new roster takes to fill. */
    private static final Duration SEEN_FOR = Duration.ofSeconds(3);

    /** How long a silent node is listed. recovery.lua keeps its name for as long. */
    private static final Duration LISTED_FOR = Duration.ofHours(1);

    private static final int MOST_WAITING_QUESTIONS = 16;
    private static final byte[] NOTHING = {};

    /** The nodes before any has answered, and how many there should be. */
    private record Roster(List<Peer> peers, int expected) {

        boolean hasOnly(String node) {
            return expected <= 1 && List.of(node).containsAll(awaited());
        }

        List<String> awaited() {
            return peers.stream()
                    .filter(peer -> peer.status() == AnswerStatus.NO_ANSWER)
                    .map(Peer::name)
                    .toList();
        }
    }

    private final RedisContext redis;
    private final Time time;
    private final ThreadPoolExecutor answering = Threads.queueing("survey", 2);

    /** The surveys that this node has read or is reading, by question, for as long as they last. */
    private final Map<String, CompletableFuture<PeerReplies>> recent = new ConcurrentHashMap<>();

    private volatile UnaryOperator<byte[]> responder = question -> NOTHING;
    private volatile List<String> lastAlive = List.of();

    Surveys(RedisContext redis, Time time) {
        this.redis = redis;
        this.time = time;
    }

    void answerWith(UnaryOperator<byte[]> answers) {
        responder = answers;
    }

    @Override
    public String name() {
        return redis.node();
    }

    @Override
    public CompletableFuture<byte[]> secret(byte[] proposed) {
        return send(new Command(Script.SECRET, 0).key(redis.layout().secret()).with(proposed))
                .thenApply(Reply::bytes);
    }

    @Override
    public CompletableFuture<PeerReplies> ask(byte[] question) {
        String text = Base64.getEncoder().encodeToString(question);
        CompletableFuture<PeerReplies> result = new CompletableFuture<>();
        CompletableFuture<PeerReplies> known = recent.putIfAbsent(text, result);
        if (known != null) {
            return known;
        }
        long deadline = time.now() + WAIT.toNanos();
        send(new Command(Script.PEERS, 0).key(redis.layout().roster(0)).with(micros(LISTED_FOR)))
                .thenApply(this::roster)
                .thenCompose(roster -> roster.hasOnly(name())
                        ? CompletableFuture.completedFuture(answered(roster, Map.of(), time.now()))
                        : collect(text, roster, deadline, FIRST_PAUSE.toNanos()))
                .exceptionally(this::unreachable)
                .thenAccept(answers -> {
                    if (answers.peers().stream().anyMatch(peer -> peer.status() == AnswerStatus.ANSWERED)) {
                        time.after(
                                Math.max(0, answers.askedAt() + LIFE.toNanos() - time.now()),
                                () -> recent.remove(text));
                    } else {
                        recent.remove(text);
                    }
                    result.complete(answers);
                });
        return result;
    }

    private Roster roster(Reply reply) {
        boolean isFilling = reply.nanos() < SEEN_FOR.toNanos();
        List<Peer> peers = new ArrayList<>();
        while (reply.hasMore()) {
            String name = reply.text();
            Duration silence = Duration.ofNanos(reply.nanos());
            AnswerStatus status = silence.compareTo(SEEN_FOR) < 0 ? AnswerStatus.NO_ANSWER : AnswerStatus.SILENT;
            peers.add(new Peer(name, status, silence, NOTHING));
        }
        lastAlive = peers.stream()
                .filter(peer -> peer.status() != AnswerStatus.SILENT)
                .map(Peer::name)
                .toList();
        return new Roster(peers, isFilling ? redis.partitions().nodes() : 0);
    }

    /** Asks, and looks again after longer and longer pauses until all have answered or the time is up. */
    private CompletableFuture<PeerReplies> collect(String question, Roster roster, long deadline, long pause) {
        List<String> awaited = roster.awaited();
        boolean isLast = time.now() >= deadline;
        Command command = new Command(Script.ASK, 0)
                .key(redis.layout().survey(DigestUtils.sha1DigestAsHex(question)))
                .with(question, micros(LIFE), micros(WAIT), isLast ? 0 : Math.max(awaited.size(), roster.expected));
        return send(command).thenCompose(reply -> {
            long age = reply.nanos();
            boolean follow = reply.number() == 1;
            Map<String, byte[]> answers = new HashMap<>();
            while (reply.hasMore()) {
                answers.put(reply.text(), reply.bytes());
            }
            if (follow && (isLast || age >= WAIT.toNanos() || answers.keySet().containsAll(awaited))) {
                return CompletableFuture.completedFuture(answered(roster, answers, reply.sent() - age));
            }
            CompletableFuture<Void> paused = new CompletableFuture<>();
            time.after(pause, () -> paused.complete(null));
            return paused.thenCompose(
                    ignored -> collect(question, roster, deadline, Math.min(2 * pause, LONGEST_PAUSE.toNanos())));
        });
    }

    private static PeerReplies answered(Roster roster, Map<String, byte[]> answers, long askedAt) {
        List<Peer> peers = new ArrayList<>();
        answers.forEach((name, answer) -> peers.add(new Peer(
                name, answer.length == 0 ? AnswerStatus.NOT_EXPOSED : AnswerStatus.ANSWERED, Duration.ZERO, answer)));
        roster.peers.stream().filter(peer -> !answers.containsKey(peer.name())).forEach(peers::add);
        return new PeerReplies(askedAt, roster.expected, true, peers);
    }

    private PeerReplies unreachable(Throwable failure) {
        log.debug("The other nodes could not be asked", failure);
        List<Peer> peers = lastAlive.stream()
                .map(name -> new Peer(name, AnswerStatus.UNREACHABLE, Duration.ZERO, NOTHING))
                .toList();
        return new PeerReplies(time.now(), redis.partitions().nodes(), false, peers);
    }

    /**
     * Takes {@code <digest> <asked> <question>}. The answer is made on another thread, since it goes through all keys. A
     * node that has too many questions waiting drops the next, and is then listed as not having answered.
     */
    void onQuestion(String message) {
        String[] parts = message.split(" ", 3);
        byte[] question = Base64.getDecoder().decode(parts[2]);
        if (question.length > MOST_BYTES || answering.getQueue().size() >= MOST_WAITING_QUESTIONS) {
            return;
        }
        long ends = time.now() + LIFE.toNanos();
        CompletableFuture.supplyAsync(
                        () -> Optional.of(question)
                                .filter(unused -> time.now() < ends)
                                .map(responder),
                        answering)
                .thenAccept(found -> found.ifPresent(answer -> send(new Command(Script.ANSWER, 0)
                        .key(redis.layout().survey(parts[0]))
                        .with(parts[1], name(), answer))))
                .exceptionally(failure -> {
                    log.debug("A question from another node went unanswered", failure);
                    return null;
                });
    }

    /** The answers of a large fleet take longer than other replies, so a command may take two timeouts. */
    private CompletableFuture<Reply> send(Command command) {
        return redis.partition(0).isReachable()
                ? redis.commands().send(command, 2)
                : CompletableFuture.failedFuture(new IllegalStateException("Redis is out"));
    }

    private static long micros(Duration duration) {
        return duration.toNanos() / 1000;
    }
}
