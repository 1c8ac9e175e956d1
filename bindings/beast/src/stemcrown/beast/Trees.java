package stemcrown.beast;

import beast.base.evolution.tree.Tree;
import java.util.Arrays;

/** BEAST's trees as arrays, by node number. */
final class Trees {
    private Trees() {}

    /** -1 for the root. */
    static int[] parents(Tree tree) {
        int[] parents = new int[tree.getNodeCount()];
        Arrays.setAll(parents,
                v -> tree.getNode(v).isRoot() ? -1 : tree.getNode(v).getParent().getNr());
        return parents;
    }

    /** Every node, children first. Each tip climbs for as long as it finds the other child done. */
    static int[] postorder(int[] parents) {
        int[] order = new int[parents.length];
        boolean[] waits = new boolean[parents.length];
        int count = 0;
        for (int tip = 0; tip <= parents.length / 2; tip++) {
            int v = order[count++] = tip;
            while (parents[v] >= 0 && waits[parents[v]]) {
                v = order[count++] = parents[v];
            }
            if (parents[v] >= 0) {
                waits[parents[v]] = true;
            }
        }
        return order;
    }

    static double[] ages(Tree tree) {
        double[] ages = new double[tree.getNodeCount()];
        Arrays.setAll(ages, v -> tree.getNode(v).getHeight());
        return ages;
    }

    /** Only nodes that move are touched, so that BEAST recomputes no more than it must. */
    static void setAges(Tree tree, double[] ages) {
        for (int v = tree.getLeafNodeCount(); v < ages.length; v++) {
            if (ages[v] != tree.getNode(v).getHeight()) {
                tree.getNode(v).setHeight(ages[v]);
            }
        }
    }
}
