package io.stampede.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import java.util.List;
import kotlin.UInt;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.aot.AotServices;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;

class DeclaredTypeHintsTest {

    static class Search {
        String text;
    }

    static final class PagedSearch extends Search {}

    record Line(String sku) {}

    record Order(List<Line> lines) {}

    record OrderId(long number) {}

    interface Orders {
        @StampedeSafe(ttl = "1m")
        List<Order> find(PagedSearch search);

        @StampedeEvict(name = "orders")
        void change(OrderId id);
    }

    @Test
    void coverTheClassesOfArgumentsAndValues() {
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
        beans.registerBeanDefinition("orders", new RootBeanDefinition(Orders.class));
        RuntimeHints hints = new RuntimeHints();

        DeclaredTypeHints.register(beans, hints);

        assertThat(AotServices.factories().load(BeanFactoryInitializationAotProcessor.class))
                .hasAtLeastOneElementOfType(DeclaredTypeHints.class);
        assertThat(hints)
                .matches(reflection().onFieldAccess(Search.class, "text"))
                .matches(reflection().onFieldAccess(Line.class, "sku"))
                .matches(reflection().onFieldAccess(OrderId.class, "number"))
                .matches(resource().forResource(Search.class.getName().replace('.', '/') + ".class"));
    }

    @Test
    void coverTheMethodsThatBoxAndUnboxAKotlinValueClass() throws NoSuchMethodException {
        RuntimeHints hints = new RuntimeHints();

        DeclaredTypeHints.register(UInt.class, hints);

        assertThat(hints)
                .matches(reflection().onMethodInvocation(UInt.class.getMethod("box-impl", int.class)))
                .matches(reflection().onMethodInvocation(UInt.class.getMethod("unbox-impl")));
    }
}
