package io.stampede.objects.copy;

import static io.stampede.objects.copy.Copies.COPIER;
import static io.stampede.objects.copy.Copies.copies;
import static io.stampede.objects.copy.Copies.copy;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.objects.copy.Copies.Box;
import io.stampede.spring.context.SingletonBeans;
import java.net.http.HttpClient;
import java.security.KeyPairGenerator;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.json.JsonMapper;

class IdentityTest {

    static final class Status {
        static final Status BLOCKED = new Status();

        int lookups;
    }

    interface Shape {
        Shape NONE = new Circle();
    }

    static final class Circle implements Shape {
        int radius;
    }

    static Stream<Object> keepTheirIdentity() throws Exception {
        List<String> captured = new ArrayList<>();
        return Stream.of(
                        Thread.currentThread(),
                        ForkJoinPool.commonPool(),
                        new ReentrantLock(),
                        IdentityTest.class.getClassLoader(),
                        LoggerFactory.getLogger("test"),
                        System.out,
                        HttpClient.newHttpClient(),
                        RestClient.create(),
                        new JdbcTemplate(),
                        new JsonMapper(),
                        new ConcurrentMapCache("names"),
                        Caffeine.newBuilder().build(),
                        (Supplier<Object>) () -> captured,
                        Status.BLOCKED,
                        Shape.NONE,
                        kotlin.Unit.INSTANCE,
                        new Object(),
                        Pattern.compile("a+"),
                        ZonedDateTime.parse("2020-01-01T00:00Z[UTC]"),
                        KeyPairGenerator.getInstance("EC").generateKeyPair().getPublic(),
                        Locale.FRANCE,
                        String.class)
                .map(Box::new);
    }

    @ParameterizedTest
    @MethodSource("keepTheirIdentity")
    void whatMustNotBeCopiedIsSharedByTheCopiesOfItsHolder(Box holder) {
        Box copy = copy(holder);

        assertThat(copy).isNotSameAs(holder);
        assertThat(copy.content).isSameAs(holder.content);
        assertThat(COPIER.snapshot(holder.content).content()).isSameAs(holder.content);
    }

    /** It is named like a client, and holds one. */
    static final class InsuranceClient {
        private RestClient documents = RestClient.create();

        public RestClient getDocuments() {
            return documents;
        }

        public void setDocuments(RestClient documents) {
            this.documents = documents;
        }
    }

    /** It has more operations than accessors, and holds resources. */
    static final class Cart {
        private final Lock lock = new ReentrantLock();
        private final Executor executor = ForkJoinPool.commonPool();
        private final List<String> items = new ArrayList<>();

        public void add(String item) {
            items.add(item);
        }

        public void empty() {
            executor.execute(items::clear);
        }

        public List<String> getItems() {
            return items;
        }
    }

    @Test
    void dataThatRefersToAResourceIsCopied() {
        InsuranceClient client = new InsuranceClient();
        Cart cart = new Cart();

        assertThat(copy(client))
                .isNotSameAs(client)
                .extracting(InsuranceClient::getDocuments)
                .isSameAs(client.documents);
        assertThat(copy(cart).items).isNotSameAs(cart.items);
        assertThat(copy(cart).lock).isSameAs(cart.lock);
    }

    @Test
    void anotherInstanceOfAClassWithConstantsIsCopied() {
        Status status = new Status();

        assertThat(copy(status)).isNotSameAs(status);
    }

    @Test
    void aBeanKeepsItsIdentityAndSoDoesTheObjectBehindItsProxy() {
        DefaultListableBeanFactory parent = new DefaultListableBeanFactory();
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory(parent);
        ValueCopier copier = new ValueCopier(List::of, new SingletonBeans(beans));
        Circle target = new Circle();
        assertThat(copies(copier, target).get()).isNotSameAs(target);

        Object proxy = new ProxyFactory(target).getProxy();
        parent.registerSingleton("shape", proxy);

        assertThat(copies(copier, new Object[] {proxy, target}).get())
                .usingElementComparator((a, b) -> a == b ? 0 : 1)
                .containsExactly(proxy, target);
    }

    @Test
    void aLambdaThatCapturedPartOfTheValueReadsItsOwnCopy() {
        Box name = new Box("Ann");
        Supplier<Object> greeting = () -> name.content;
        Supplier<List<Object>> copies = copies(COPIER, List.of(name, greeting));

        name.content = "changed";

        assertThat(((Supplier<?>) copies.get().get(1)).get()).isEqualTo("Ann");
    }

    /** It is named like a client, and has only operations. */
    static final class EmailTemplate {
        private final List<String> recipients = new ArrayList<>();
        private final Box footer = new Box("Regards");
        private EmailTemplate parent;

        public void sendTo(String recipient) {
            recipients.add(recipient);
        }

        public void extend(EmailTemplate other) {
            parent = other;
        }

        public String render() {
            return (parent == null ? "" : parent.render()) + recipients + " " + footer.content;
        }
    }

    @Test
    void dataThatIsOnlyNamedLikeAClientIsCopied() {
        Supplier<EmailTemplate> copies = copies(COPIER, new EmailTemplate());

        copies.get().sendTo("ann");

        assertThat(copies.get().render()).isEqualTo("[] Regards");
    }

    @Test
    void aLambdaThatReachesPartOfTheValueThroughOtherObjectsReadsItsOwnCopy() {
        Box name = new Box("Ann");
        Box elsewhere = new Box("shared");
        List<Box> boxes = new ArrayList<>(List.of(name, elsewhere));
        UnaryOperator<Object> inner = index -> boxes.get((Integer) index);
        Supplier<List<Object>> outer = () -> List.of(inner.apply(0), inner.apply(1));

        List<Object> copy = copy(List.of(name, outer));

        assertThat(((Supplier<?>) copy.get(1)).get()).isEqualTo(List.of(copy.get(0), elsewhere));
    }
}
