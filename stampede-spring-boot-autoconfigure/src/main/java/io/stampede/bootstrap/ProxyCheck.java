package io.stampede.bootstrap;

import io.stampede.annotation.Operation;
import io.stampede.policy.SetupException;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Checks that annotated singletons have our advice, and that method security runs before it. For beans that are created
 * later, {@link StampedeAdvisor} checks the order on the first call.
 */
record ProxyCheck(ConfigurableListableBeanFactory beans, AnnotatedBeans annotated) {

    void run() {
        for (String name : beans.getSingletonNames()) {
            Object bean = beans.getSingleton(name);
            if (bean == null || bean instanceof FactoryBean) {
                continue;
            }
            Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
            var operations = annotated.operations(type);
            if (operations.isEmpty()) {
                continue;
            }
            if (bean instanceof Advised proxy) {
                for (Operation operation : operations) {
                    if (operation.isCached()) {
                        new AdviceOrder(proxy, operation.method(), type, operation).requireSecurityOutside();
                    }
                }
            } else if (annotated.find(bean) != null || !annotated.knows(name)) {
                throw new SetupException(
                        "Bean '" + name + "' has no proxy, so the annotation on " + operations.get(0)
                                + " does nothing.",
                        "Let Spring create the bean, and do not inject it into a BeanPostProcessor without @Lazy.");
            }
        }
    }
}
