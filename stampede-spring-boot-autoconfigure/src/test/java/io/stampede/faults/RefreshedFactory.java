package io.stampede.faults;

import java.util.function.Supplier;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ObjectFactory;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.config.Scope;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** A scope for one connection factory. Like Spring Cloud's refresh scope, it makes the bean anew on the next use. */
final class RefreshedFactory implements Scope, DisposableBean {

    private Object bean;
    private Runnable destruction = () -> {};

    static void register(GenericApplicationContext context, Supplier<LettuceConnectionFactory> factory) {
        RefreshedFactory scope = new RefreshedFactory();
        context.getBeanFactory().registerScope("refresh", scope);
        context.registerBean(RefreshedFactory.class, () -> scope);
        RootBeanDefinition target = new RootBeanDefinition(LettuceConnectionFactory.class, "refresh", factory);
        BeanDefinitionHolder proxy =
                ScopedProxyUtils.createScopedProxy(new BeanDefinitionHolder(target, "factory"), context, true);
        context.registerBeanDefinition(proxy.getBeanName(), proxy.getBeanDefinition());
    }

    static void refresh(ApplicationContext context) {
        context.getBean(RefreshedFactory.class).destroy();
    }

    @Override
    public synchronized Object get(String name, ObjectFactory<?> factory) {
        if (bean == null) {
            bean = factory.getObject();
        }
        return bean;
    }

    @Override
    public synchronized Object remove(String name) {
        Object removed = bean;
        bean = null;
        return removed;
    }

    @Override
    public synchronized void registerDestructionCallback(String name, Runnable callback) {
        destruction = callback;
    }

    @Override
    public synchronized void destroy() {
        bean = null;
        destruction.run();
    }
}
