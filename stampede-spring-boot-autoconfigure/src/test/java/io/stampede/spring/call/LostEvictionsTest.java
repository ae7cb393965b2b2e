package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import reactor.core.publisher.Mono;

/** Evictions whose tags or keys are not written quite as the entry's were. */
@Slow
class LostEvictionsTest extends FleetTest {

    /** It has neither {@code equals} nor {@code toString}. */
    static class Region {
        public String code;

        Region(String code) {
            this.code = code;
        }
    }

    record Customer(long id, String name) {
        @Override
        public boolean equals(Object other) {
            return other instanceof Customer customer && id == customer.id;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id);
        }
    }

    static class Service {
        @Autowired
        Database database;

        @StampedeSafe(name = "rows", ttl = "10m", tags = "'row:' + #code")
        public String find(String code) {
            return database.read(code);
        }

        @StampedeBatch
        @StampedeSafe(name = "rows", ttl = "10m", tags = "'row:'+#codes")
        public Map<String, String> findAll(List<String> codes) {
            return codes.stream().collect(Collectors.toMap(code -> code, database::read));
        }

        @StampedeSafe(name = "rows", ttl = "10m", tags = "'number:' + #number")
        public String byNumber(long number) {
            return database.read(number);
        }

        @StampedeSafe(key = "#code", ttl = "10m", tags = "#tag")
        public String tagged(String code, Object tag) {
            return database.read(code);
        }

        @StampedeEvict(tags = "#tag")
        public void evictTagged(Object tag) {}

        @StampedeSafe(name = "regions", ttl = "10m")
        public String of(Region region) {
            return database.read(region.code);
        }

        @StampedeEvict(name = "regions", key = "#region")
        public void rename(Region region, String code) {
            region.code = code;
        }

        @StampedeEvict(name = "rows", key = "#region.code.strip()")
        public void recode(Region region, String code) {
            region.code = code;
        }

        @StampedeEvict(name = "regions")
        public void renameToB(Region region) {
            region.code = "b";
        }
    }

    /** Each method has two sound evictions, and two that fail for a text that is no number. */
    static class Writer {
        @StampedeEvict(name = "rows", key = "#code")
        @StampedeEvict(name = "rows", key = "#result.substring(1)")
        @StampedeEvict(name = "rows", key = "T(Long).valueOf(#result.substring(0, 1))")
        @StampedeEvict(name = "rows", key = "T(Long).valueOf(#number)")
        public CompletableFuture<String> future(String code, String number, CompletableFuture<String> write) {
            return write;
        }

        @StampedeEvict(name = "rows", key = "#code")
        @StampedeEvict(name = "rows", key = "#result.substring(1)")
        @StampedeEvict(name = "rows", key = "T(Long).valueOf(#result.substring(0, 1))")
        @StampedeEvict(name = "rows", key = "T(Long).valueOf(#number)")
        public Mono<String> mono(String code, String number, CompletableFuture<String> write) {
            return Mono.fromFuture(write);
        }
    }

    static class Facade {
        @Autowired
        Service service;

        @StampedeSafe(name = "rows", ttl = "10m", tags = "'pages'")
        public String find(String code) {
            return service.find(code);
        }
    }

    @EveryMode
    void theInnerLayersTagEvictsWhatTheOuterLayerStored(Mode mode) {
        List<Node> nodes = pair(app(mode, Service.class, Facade.class));
        Node node = nodes.get(0);
        assertThat(node.bean(Facade.class).find("a")).isEqualTo("a:v1");
        assertThat(node.bean(Service.class).find("a")).isEqualTo("a:v1");
        assertThat(database.loads()).isOne();

        database.write("a");
        nodes.get(1).stampede().evictTag("row:a");
        assertThat(node.bean(Service.class).find("a")).isEqualTo("a:v2");

        database.write("a");
        nodes.get(1).stampede().evictTag("pages");
        assertThat(node.bean(Facade.class).find("a")).isEqualTo("a:v3");
    }

    @Test
    void methodsWithTheSameTagsOrWithOtherKeysKeepTheirEntriesWhenAnotherTagGoes() {
        Node node = app(Service.class).start();
        Service service = node.bean(Service.class);
        for (int round = 0; round < 2; round++) {
            service.find("a");
            service.findAll(List.of("b"));
            service.byNumber(1);
            node.stampede().evictTag("row:c");
        }
        assertThat(database.loads()).isEqualTo(3);
    }

    @EveryMode
    void anObjectAsATagIsReachedByAnEqualOneWhateverItsText(Mode mode) {
        List<Node> nodes = pair(app(mode, Service.class));
        Service reader = nodes.get(0).bean(Service.class);
        Map<String, Object> tags =
                Map.of("a", new Region("eu"), "b", new Customer(1, "Ann"), "c", new Customer(2, "Bo"));
        tags.forEach(reader::tagged);
        tags.keySet().forEach(database::write);

        nodes.get(1).bean(Service.class).evictTagged(List.of(new Region("eu"), new Customer(1, "Anna")));

        assertThat(List.of("a", "b", "c"))
                .map(code -> reader.tagged(code, tags.get(code)))
                .containsExactly("a:v2", "b:v2", "c:v1");
        nodes.get(1).stampede().evictTag(tags.get("c").toString());
        assertThat(reader.tagged("c", tags.get("c"))).isEqualTo("c:v2");
    }

    @Test
    void aMethodThatChangesItsArgumentEvictsBothItsOldAndItsNewContent() {
        Service service = app(Service.class).start().bean(Service.class);
        List<Runnable> renames =
                List.of(() -> service.rename(new Region("a"), "b"), () -> service.renameToB(new Region("a")));
        List<Region> both = List.of(new Region("a"), new Region("b"));
        both.forEach(service::of);

        for (Runnable rename : renames) {
            int before = database.loads();
            rename.run();
            both.forEach(service::of);
            assertThat(database.loads()).isEqualTo(before + 2);
        }
    }

    @Test
    void aFieldThatTheMethodChangesIsEvictedAsItWasAndAsItIs() {
        Service service = app(Service.class).start().bean(Service.class);
        List<String> codes = List.of("a", "b");
        codes.forEach(service::find);
        codes.forEach(database::write);

        service.recode(new Region("a"), "b");

        assertThat(codes.stream().map(service::find)).containsExactly("a:v2", "b:v2");

        database.write("b");
        service.recode(new Region("b"), null);
        assertThat(service.find("b")).isEqualTo("b:v3");
    }

    @ParameterizedTest
    @CsvSource({"future, 1, xb", "mono, 1, xb", "future, x, 1b", "mono, x, 1b"})
    void anExpressionThatFailsSkipsNoOtherEvictionOfAnAsynchronousMethod(String type, String number, String result) {
        Node node = app(Service.class, Writer.class).start();
        Writer writer = node.bean(Writer.class);
        List<String> codes = List.of("a", "b");
        CompletableFuture<String> write = new CompletableFuture<>();
        CompletableFuture<String> call = type.equals("future")
                ? writer.future("a", number, write)
                : writer.mono("a", number, write).toFuture();
        codes.forEach(node.bean(Service.class)::find);

        codes.forEach(database::write);
        write.complete(result);

        assertThatThrownBy(call::join).hasRootCauseInstanceOf(NumberFormatException.class);
        assertThat(codes).map(node.bean(Service.class)::find).containsExactly("a:v2", "b:v2");
    }
}
