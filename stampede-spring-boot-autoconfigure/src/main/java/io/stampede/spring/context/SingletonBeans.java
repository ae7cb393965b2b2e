package io.stampede.spring.context;

import io.stampede.objects.model.Constants;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;

/**
 * Recognizes the singleton beans of a context and of its parents, and the objects behind their proxies. An object in a
 * bean's final field counts too if {@linkplain Constants#needsIdentity no copy can stand for it}, as a client that the
 * bean has made for itself does. This creates no bean. It is safe for use by many threads: each may list the beans anew,
 * and the last list stays.
 */
public final class SingletonBeans implements Supplier<Predicate<Object>> {

    /** @param objects each with true if it is a bean, and with false if it is only held by one */
    private record Listed(int count, IdentityHashMap<Object, Boolean> objects) implements Predicate<Object> {
        @Override
        public boolean test(Object object) {
            Boolean isBean = objects.get(object);
            return isBean != null && (isBean || Constants.needsIdentity(object.getClass()));
        }
    }

    private final List<ConfigurableBeanFactory> factories = new ArrayList<>();
    private volatile Listed listed = new Listed(-1, new IdentityHashMap<>());

    public SingletonBeans(ConfigurableBeanFactory beans) {
        for (Object next = beans;
                next instanceof ConfigurableBeanFactory factory;
                next = factory.getParentBeanFactory()) {
            factories.add(factory);
        }
    }

    /** A test for the beans that exist now. Counting them takes a lock of Spring's, so one test serves a whole value. */
    @Override
    public Predicate<Object> get() {
        int count = 0;
        for (ConfigurableBeanFactory factory : factories) {
            count += factory.getSingletonCount();
        }
        Listed current = listed;
        if (current.count != count) {
            current = new Listed(count, list());
            listed = current;
        }
        return current;
    }

    private IdentityHashMap<Object, Boolean> list() {
        IdentityHashMap<Object, Boolean> objects = new IdentityHashMap<>();
        for (ConfigurableBeanFactory factory : factories) {
            for (String name : factory.getSingletonNames()) {
                Object bean = factory.getSingleton(name);
                while (bean != null && !Boolean.TRUE.equals(objects.put(bean, true))) {
                    Constants.heldBy(bean).forEach(held -> objects.putIfAbsent(held, false));
                    bean = AopProxyUtils.getSingletonTarget(bean);
                }
            }
        }
        return objects;
    }
}
