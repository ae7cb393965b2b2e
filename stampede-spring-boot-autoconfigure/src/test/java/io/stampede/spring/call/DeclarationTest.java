package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.stampede.Mode;
import io.stampede.Stampede;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import jakarta.annotation.PostConstruct;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The places where the annotations may stand, and their attributes. */
class DeclarationTest extends FleetTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spring.aop.proxy-target-class=true",
                "spring.aop.proxy-target-class=false",
                "spring.aop.auto=false"
            })
    void anAnnotationOnAGenericInterfaceWorksUnderEitherKindOfProxy(String proxies) {
        Names names = app(Hidden.class)
                .properties(proxies, "stampede.caches.names.find.ttl=1h")
                .start()
                .bean(Names.class);

        assertThat(List.of(names.find(1L), names.find(1L))).containsOnly("1:v1");
        names.change(1L);

        assertThat(names.find(1L)).isEqualTo("1:v2");
        assertThat(database.loads()).isEqualTo(2);
        assertThat(AopUtils.isCglibProxy(names)).isEqualTo(proxies.endsWith("true"));
    }

    @Test
    void theCacheOfALazyBeanThatIsDeclaredByItsInterfaceCanBeConfigured() {
        Node node = app(Hidden.class)
                .prepared(context -> context.addBeanFactoryPostProcessor(
                        beans -> beans.getBeanDefinition("names").setLazyInit(true)))
                .properties("stampede.caches.names.find.ttl=1h")
                .start();

        assertThat(node.engine("names.find").policy().ttl()).isEqualTo(Duration.ofHours(1));
    }

    @EveryMode
    void aWarmUpCallFromAnotherBeansInitialisationIsCached(Mode mode) {
        app(mode, WarmUp.class, Products.class).start().bean(Products.class).find(1);

        assertThat(database.loads()).isOne();
    }

    @Test
    void conditionAndUnlessKeepCallsOutOfTheCache() {
        Node node = app(Attributes.class).start();
        Attributes service = node.bean(Attributes.class);

        IntStream.of(-1, -1, 0, 0, 1, 1).forEach(service::picky);

        assertThat(database.calls()).extracting(Database.Call::key).containsExactly(-1, -1, 0, 0, 1);
        assertThat(node.count("attributes.picky", Count.BYPASSED_BY_CONDITION)).isEqualTo(2);
        assertThat(node.count("attributes.picky", Count.BYPASSED_BY_UNLESS)).isEqualTo(2);
    }

    @Test
    void keysComeFromExpressionsAndGenerators() {
        Node node = app(Attributes.class).properties("short.ttl=5s").start();
        Attributes service = node.bean(Attributes.class);

        service.expressive("a", () -> {});
        service.generated(7);
        service.composed(1, "b");

        assertThat(node.cache("attributes.expressive").contains("expressive/attributes.expressive/A/0"))
                .isTrue();
        assertThat(node.cache("attributes.generated").contains("generated7")).isTrue();
        assertThat(node.cache("attributes.composed").contains(List.of(1, "b"))).isTrue();
        assertThat(node.engine("attributes.composed").policy().ttl()).isEqualTo(Duration.ofSeconds(5));
    }

    @Test
    void propertiesOfACacheBeatItsAnnotationWhichBeatsTheDefaults() {
        Node node = app(Attributes.class)
                .properties(
                        "stampede.defaults.beta=3",
                        "stampede.defaults.ttl=1h",
                        "stampede.caches.attributes.generated.ttl=2s")
                .start();

        assertThat(Stream.of("picky", "generated")
                        .map(method -> node.engine("attributes." + method).policy()))
                .map(policy -> policy.ttl() + " " + policy.beta())
                .containsExactly("PT1M 3.0", "PT2S 1.0");
    }

    @Test
    void whenDisabledAnnotationsPassThroughAndTheBeanStillWorks() {
        Node node = app(Products.class).properties("stampede.enabled= Off ").start();

        LongStream.of(1, 1).forEach(node.bean(Products.class)::find);
        node.cache("anything").put(1, "a");

        assertThat(database.loads()).isEqualTo(2);
        assertThat(node.cache("anything").get(1, () -> "b")).isEqualTo("b");
    }

    @Test
    void anUnknownCacheIsRefusedWithTheNamesThatExist() {
        Stampede stampede = app(Products.class).start().stampede();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> stampede.cache("a:b"))
                .withMessageContainingAll("[products]", "stampede.caches.a-b.programmatic=true");
    }

    interface Lookup<K, V> {
        @StampedeSafe(ttl = "1m", key = "#key")
        V find(K key);
    }

    interface Names extends Lookup<Long, String> {
        @StampedeEvict(name = "names.find")
        void change(Long id);
    }

    @Configuration(proxyBeanMethods = false)
    static class Hidden {
        @Bean
        Names names(Database database) {
            return new DatabaseNames(database);
        }
    }

    static class DatabaseNames implements Names {
        private final Database database;

        DatabaseNames(Database database) {
            this.database = database;
        }

        @Override
        public String find(Long renamed) {
            return database.read(renamed);
        }

        @Override
        public void change(Long id) {
            database.write(id);
        }
    }

    static class WarmUp {
        @Autowired
        Products products;

        @PostConstruct
        void warm() {
            products.find(1);
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @StampedeSafe(ttl = "${short.ttl:1s}")
    @interface Briefly {}

    static class Attributes {
        @Autowired
        Database database;

        @Bean
        static KeyGenerator byMethod() {
            return (target, method, arguments) -> method.getName() + arguments[0];
        }

        @StampedeSafe(ttl = "1m", condition = "#id >= 0", unless = "#result == null")
        Optional<String> picky(int id) {
            return Optional.of(database.read(id)).filter(row -> id != 0);
        }

        @StampedeSafe(
                ttl = "1m",
                key = "methodName + '/' + #root.caches[0].name + '/' + #p0.toUpperCase() + '/' + @database.loads()")
        String expressive(String text, Runnable ignored) {
            return text;
        }

        @StampedeSafe(ttl = "1m", beta = 1, keyGenerator = "byMethod")
        int generated(int id) {
            return id;
        }

        @Briefly
        String composed(int id, String text) {
            return text;
        }
    }
}
