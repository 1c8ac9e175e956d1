package checks;

import beast.base.core.Description;
import stemcrown.beast.JointDraw;

@Description("JointDraw, with one age too many in its Jacobian.")
public class WrongDraw extends JointDraw {
    @Override
    public double proposal() {
        double before = treeInput.get().getRoot().getHeight();
        return super.proposal() + Math.log(treeInput.get().getRoot().getHeight() / before);
    }
}
