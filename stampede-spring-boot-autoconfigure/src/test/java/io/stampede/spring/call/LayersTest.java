package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A facade and the service that it calls, which cache the same name and key. */
@Slow
class LayersTest extends FleetTest {

    static class Service {
        @Autowired
        Database database;

        @Autowired
        ObjectProvider<Facade> facade;

        @StampedeSafe(name = "rows", ttl = "10m")
        public String find(String code) {
            return code.equals("loop") ? facade.getObject().find(code) : database.read(code);
        }

        @StampedeBatch
        @StampedeSafe(name = "rows", ttl = "10m")
        public Map<String, String> findAll(List<String> codes) {
            return codes.stream().collect(Collectors.toMap(code -> code, database::read));
        }
    }

    static class Facade {
        @Autowired
        Service service;

        @StampedeSafe(name = "rows", ttl = "10m")
        public String find(String code) {
            return service.find(code);
        }

        @StampedeBatch
        @StampedeSafe(name = "rows", ttl = "10m")
        public Map<String, String> findAll(List<String> codes) {
            return service.findAll(codes);
        }
    }

    static class AsyncFacade {
        @Autowired
        Service service;

        @StampedeSafe(name = "rows", ttl = "10m")
        public CompletableFuture<String> future(String code) {
            return CompletableFuture.supplyAsync(() -> service.find(code));
        }

        @StampedeSafe(name = "rows", ttl = "10m")
        public Mono<String> mono(String code) {
            return Mono.fromCallable(() -> service.find(code)).subscribeOn(Schedulers.boundedElastic());
        }
    }

    static class PooledFacade {
        private final Executor pool = task -> new Thread(task).start();

        @Autowired
        Service service;

        @StampedeSafe(name = "rows", ttl = "10m")
        public String find(String code) {
            return CompletableFuture.supplyAsync(() -> service.find(code), pool).join();
        }
    }

    static class OneBean {
        @Autowired
        Database database;

        @Autowired
        ObjectProvider<OneBean> self;

        @StampedeSafe(name = "rows", ttl = "10m")
        public Mono<String> outer(String code) {
            return Mono.just(code).publishOn(Schedulers.boundedElastic()).flatMap(self.getObject()::inner);
        }

        @StampedeSafe(name = "rows", ttl = "10m")
        public Mono<String> inner(String code) {
            return Mono.fromCallable(() -> database.read(code));
        }
    }

    static class ParallelFacade {
        @Autowired
        Service service;

        @StampedeBatch
        @StampedeSafe(name = "rows", ttl = "10m")
        public Map<String, String> findAll(List<String> codes) {
            return inParallel(codes);
        }

        private Map<String, String> inParallel(List<String> codes) {
            return codes.parallelStream().collect(Collectors.toMap(code -> code, service::find));
        }
    }

    static class Dispatcher {
        @Autowired
        Service service;

        String find(String code) {
            return CompletableFuture.supplyAsync(() -> service.find(code)).join();
        }
    }

    static class DispatchingFacade {
        @Autowired
        Dispatcher dispatcher;

        @StampedeSafe(name = "rows", ttl = "10m")
        public String find(String code) {
            return dispatcher.find(code);
        }
    }

    static class CallsItself {
        @Autowired
        Database database;

        @Autowired
        ObjectProvider<CallsItself> self;

        @StampedeSafe(name = "own", ttl = "10m")
        public String find(String code) {
            return database.read(code);
        }

        @StampedeBatch
        @StampedeSafe(name = "own", ttl = "10m")
        public Map<String, String> inTurn(List<String> codes) {
            return codes.stream().collect(Collectors.toMap(code -> code, self.getObject()::find));
        }

        @StampedeSafe(name = "own", ttl = "10m")
        public String elsewhere(String code) {
            return CompletableFuture.supplyAsync(() -> self.getObject().find(code))
                    .join();
        }
    }

    @Test
    void aBlockingLayerMayHandTheInnerCallToAnotherThread() {
        Node node = app(
                        Service.class,
                        ParallelFacade.class,
                        Dispatcher.class,
                        DispatchingFacade.class,
                        CallsItself.class)
                .properties("stampede.defaults.max-wait=2s")
                .start();
        List<String> codes = IntStream.range(0, 200).mapToObj(i -> "k" + i).toList();
        CallsItself itself = node.bean(CallsItself.class);

        assertThat(node.bean(ParallelFacade.class).findAll(codes)).hasSize(200);
        assertThat(node.bean(DispatchingFacade.class).find("a")).isEqualTo("a:v1");
        assertThat(itself.elsewhere("b")).isEqualTo("b:v1");
        assertThat(itself.inTurn(List.of("b", "c"))).containsValues("b:v1", "c:v1");
        assertThat(itself.find("c")).isEqualTo("c:v1");
        assertThat(database.loads()).isEqualTo(203);
    }

    /** Stands for a library, whose code Stampede does not read. */
    static final class Library {
        static String call(Supplier<String> work) {
            return CompletableFuture.supplyAsync(work, task -> new Thread(task).start())
                    .join();
        }

        static String find(Service service, String code) {
            return call(() -> service.find(code));
        }
    }

    static class GivesALambda {
        @Autowired
        Service service;

        @StampedeSafe(name = "rows", ttl = "10m")
        public String find(String code) {
            return Library.call(() -> service.find(code));
        }
    }

    static class GivesTheService {
        @Autowired
        Service service;

        @StampedeSafe(name = "rows", ttl = "10m")
        public String find(String code) {
            return Library.find(service, code);
        }
    }

    static class KeepsALambda {
        @Autowired
        Service service;

        private final Deque<Supplier<String>> tasks = new ConcurrentLinkedDeque<>();

        void add(String code) {
            tasks.add(() -> service.find(code));
        }

        String runNext() {
            return Library.call(tasks.remove());
        }
    }

    static class GoesThroughABean {
        @Autowired
        KeepsALambda between;

        @StampedeSafe(name = "rows", ttl = "10m")
        public String find(String code) {
            between.add(code);
            return between.runNext();
        }
    }

    static class StaysOnItsThread {
        @Autowired
        Service service;

        @StampedeSafe(name = "rows", ttl = "10m")
        public String find(String code) {
            String trimmed = Library.call(code::strip);
            return Optional.of(trimmed).map(service::find).orElseThrow();
        }
    }

    /** With this beta and no jitter, every read refreshes a value that is still fresh. */
    @Test
    void codeThatStampedeDoesNotReadMayChangeTheThread() {
        Node node = app(Mode.LOCAL, Service.class, GivesALambda.class, GivesTheService.class)
                .with(KeepsALambda.class, GoesThroughABean.class)
                .properties("stampede.defaults.max-wait=1s", "stampede.defaults.beta=1e15")
                .properties("stampede.defaults.jitter=0")
                .start();
        Map<String, UnaryOperator<String>> facades = Map.of(
                "a", node.bean(GivesALambda.class)::find,
                "b", node.bean(GivesTheService.class)::find,
                "c", node.bean(GoesThroughABean.class)::find);

        facades.forEach((code, facade) -> {
            assertThat(facade.apply(code)).isEqualTo(code + ":v1");
            database.write(code);
            await().until(() -> facade.apply(code).equals(code + ":v2"));
        });
    }

    @Test
    void layersShareTheirEntriesIfTheInnerCallCannotLeaveTheThread() {
        Node node = app(Mode.LOCAL, Service.class, StaysOnItsThread.class).start();

        assertThat(node.bean(StaysOnItsThread.class).find("a")).isEqualTo("a:v1");
        assertThat(node.bean(Service.class).find("a")).isEqualTo("a:v1");
        assertThat(node.count("rows", Count.LOAD)).isOne();
    }

    private App layers(Mode mode) {
        return app(mode, Service.class, Facade.class).properties("stampede.defaults.max-wait=5s");
    }

    @EveryMode
    void theInnerCallIsPartOfTheOuterLoadAndUsesItsPermit(Mode mode) {
        List<Node> nodes =
                pair(layers(mode).properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=1"));
        Node node = nodes.get(0);
        Facade facade = node.bean(Facade.class);

        assertThat(facade.find("a")).isEqualTo("a:v1");
        assertThat(nodes.get(1).bean(Service.class).find("a")).isEqualTo("a:v1");
        assertThat(node.count("rows", Count.LOAD)).isEqualTo(1);
        assertThat(node.count("rows", Count.MISS)).isEqualTo(1);

        assertThat(facade.findAll(List.of("a", "b", "c"))).containsValues("a:v1", "b:v1", "c:v1");
        assertThat(node.cache("rows").get("d", () -> facade.find("d"))).isEqualTo("d:v1");
        assertThat(database.loads()).isEqualTo(4);

        assertThatIllegalStateException().isThrownBy(() -> facade.find("loop")).withMessageContaining("cycle");

        database.failsWith(() -> new IllegalArgumentException("no row"));
        long failures = node.count("rows", Count.FAILURE);
        assertThat(call(() -> facade.find("e")).failure()).hasMessage("no row");
        assertThat(node.count("rows", Count.FAILURE)).isEqualTo(failures + 1);
    }

    @Test
    void callersWhoEnterByEitherLayerOnEitherNodeShareOneLoad() {
        List<Node> nodes = layers(Mode.LEASE).start(2);
        Facade facade = nodes.get(0).bean(Facade.class);
        Service service = nodes.get(0).bean(Service.class);

        for (String first : List.of("outer", "inner")) {
            Gate gate = database.holdNext();
            Caller<String> leader = call(() -> first.equals("outer") ? facade.find(first) : service.find(first));
            gate.awaitArrival();
            List<Caller<String>> others = callers(
                    4,
                    i -> i < 2
                            ? nodes.get(i).bean(Service.class).find(first)
                            : nodes.get(i - 2).bean(Facade.class).find(first));
            others.forEach(Caller::awaitWaiting);
            gate.open();

            assertThat(results(others)).containsOnly(leader.get());
        }
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void twoOuterLoadsThatNeedEachOthersKeyFromTheInnerLayerBothFinish() {
        Node node = layers(Mode.LOCAL).start();
        Service service = node.bean(Service.class);
        Gate gate = database.holdAll();

        List<Caller<String>> crossed = callers(
                2,
                i -> node.cache("rows").get("k" + i, () -> {
                    String own = database.read("k" + i);
                    service.find("k" + (1 - i));
                    return own;
                }));
        await().until(() -> database.running() == 2);
        gate.open();

        assertThat(results(crossed)).containsExactly("k0:v1", "k1:v1");
    }

    /** With this beta and no jitter, every read refreshes a value that is still fresh. */
    @EveryMode
    void aRefreshReachesTheDatabaseAndDoesNotRenewTheOldValue(Mode mode) {
        Node node = layers(mode)
                .with(OneBean.class)
                .properties("stampede.defaults.beta=1e15", "stampede.defaults.jitter=0")
                .start();
        Facade facade = node.bean(Facade.class);
        OneBean reactive = node.bean(OneBean.class);
        facade.find("a");
        facade.findAll(List.of("b"));
        reactive.outer("c").block();
        List.of("a", "b", "c").forEach(database::write);

        await().until(() -> facade.find("a").equals("a:v2"));
        await().until(() -> facade.findAll(List.of("b")).containsValue("b:v2"));
        await().until(() -> reactive.outer("c").block().equals("c:v2"));
    }

    @EveryMode
    void anAsynchronousLayerMayCallTheInnerOneOnAnyThread(Mode mode) {
        Node node = layers(mode).with(AsyncFacade.class, PooledFacade.class).start();
        AsyncFacade facade = node.bean(AsyncFacade.class);

        assertThat(facade.future("a").join()).isEqualTo("a:v1");
        assertThat(facade.mono("b").block()).isEqualTo("b:v1");
        assertThat(node.bean(Service.class).find("a")).isEqualTo("a:v1");
        assertThat(node.bean(PooledFacade.class).find("c")).isEqualTo("c:v1");
        assertThat(database.loads()).isEqualTo(3);

        database.write("a");
        node.cache("rows").evict("a");
        assertThat(facade.future("a").join()).isEqualTo("a:v2");
    }
}
